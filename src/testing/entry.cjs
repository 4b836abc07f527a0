// The entry of `crawld/testing`. Jest runs modules in a context of its own, with a `require` that can't load ES modules,
// as the workers' code does. So the code is always loaded by Node itself, in the main context.
const { runInThisContext } = require('node:vm');

const nodeRequire = runInThisContext('process').getBuiltinModule('node:module').createRequire(__filename);

exports.runStep = async (spider, step, input) => {
  const { runStep } = await nodeRequire('./load.cjs');
  // Strict comparisons want objects of the test's own context.
  return JSON.parse(JSON.stringify(await runStep(spider, step, input)));
};
