// The declarations of all that the package exports, and of the types that they name, so that a break shows in a diff.
import path from 'node:path';
import ts from 'typescript';

const SOURCE = path.join(import.meta.dirname, '../src');

/** A function loses its body; a constant keeps only its keys. */
function print(node) {
  const file = node.getSourceFile();
  if (ts.isVariableDeclaration(node)) {
    const object = ts.isAsExpression(node.initializer) ? node.initializer.expression : node.initializer;
    const members = object.properties?.map(({ name }) => name) ?? object.elements;
    return `const ${node.name.text}: ${members?.map((member) => member.getText()).join(' | ') ?? object.getText()}`;
  }
  const printed = ts.isFunctionDeclaration(node)
    ? ts.factory.createFunctionDeclaration(
        undefined,
        undefined,
        node.name,
        node.typeParameters,
        node.parameters,
        node.type,
      )
    : node;
  return ts
    .createPrinter({ removeComments: true })
    .printNode(ts.EmitHint.Unspecified, printed, file)
    .replace(/^export /, '');
}

export function publicApiReport() {
  const entries = ['index.ts', 'testing/index.ts'].map((file) => path.join(SOURCE, file));
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const declarationOf = (symbol) =>
    (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).declarations?.[0];
  const exported = entries
    .flatMap((entry) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))))
    .map(declarationOf);

  const reached = new Set(exported);
  function visit(node) {
    if (ts.isBlock(node) || ts.isVariableDeclaration(node)) return;
    const name =
      node.typeName ?? node.exprName ?? (ts.isExpressionWithTypeArguments(node) ? node.expression : undefined);
    const symbol = name && checker.getSymbolAtLocation(name);
    const named = symbol && declarationOf(symbol);
    if (named?.getSourceFile().fileName.startsWith(SOURCE) && !ts.isTypeParameterDeclaration(named)) reached.add(named);
    ts.forEachChild(node, visit);
  }
  for (const declaration of reached) visit(declaration);

  const texts = [...reached].map((node) => `${exported.includes(node) ? 'export ' : ''}${print(node)}`);
  return `// Written by \`npm run reference\`. Released names may be added to, and never changed.\n\n${texts.sort().join('\n\n')}\n`;
}
