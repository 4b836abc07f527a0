import domino from '@mixmark-io/domino';

/** Domino's tree, with the document order and the attribute nodes that the package needs. */
export function referenceTree(html) {
  const nodes = [];
  function compareDocumentPosition(other) {
    return other.rank < this.rank ? 2 : 4;
  }
  function copy({ nodeType, localName, nodeValue, attributes = [], childNodes }, parentNode, previousSibling) {
    const rank = nodes.length;
    const named = { nodeName: localName ?? '#', localName, compareDocumentPosition };
    const node = { ...named, nodeType, nodeValue, parentNode, previousSibling, rank, label: `${rank}` };
    nodes.push(node);
    node.attributes = Array.from(attributes, ({ name, value }, i) => {
      const position = { rank: rank + (i + 1) / 10, label: `${rank}@${name}`, ownerElement: node };
      return { ...named, ...position, nodeType: 2, nodeName: name, localName: name, value };
    });
    node.attributes.item = (i) => node.attributes[i];
    let previous = null;
    for (const child of Array.from(childNodes ?? [])) {
      const copied = copy(child, node, previous);
      if (previous) previous.nextSibling = copied;
      else node.firstChild = copied;
      previous = copied;
    }
    return node;
  }
  return copy(domino.createDocument(html, true), null, null);
}
