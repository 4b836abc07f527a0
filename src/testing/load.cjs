// `require` would fail on a module that the test is still importing, and `import` waits for it.
module.exports = import('./index.js');
