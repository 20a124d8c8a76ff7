const fs = require('fs');
const { inspect } = require('util');
const { emit, describe, hideArguments, run } = require('./events.cjs');

const place = (test) => ({ file: test.file, path: test.titlePath() });

// mocha takes one reporter, so this one also starts the usual one, from the mocha that is running.
function startUsualReporter(runner, options) {
  const file = Object.keys(require.cache).find((name) => /mocha[\\/]lib[\\/]reporters[\\/]spec\.c?js$/.test(name));
  const exported = file && require(file);
  const Spec = exported && (exported.Spec || exported);
  if (typeof Spec === 'function') new Spec(runner, options);
}

// Files named on mocha's command line are added to those in its settings, and a file that is left
// out takes its root hooks along. So every file loads, and the others' tests are dropped here.
function keepOnlyUnits(root) {
  if (run.units.length === 0) return;
  const units = new Set(run.units.map((file) => fs.realpathSync(file)));
  const wanted = ({ file }) => !file || units.has(fs.realpathSync(file));
  root.suites = root.suites.filter(wanted);
  root.tests = root.tests.filter(wanted);
}

function diffOf({ showDiff, actual, expected }) {
  if (showDiff === false || expected === undefined || typeof expected !== 'object') return '';
  return `actual: ${inspect(actual, { depth: 4 })}\nexpected: ${inspect(expected, { depth: 4 })}`;
}

// mocha loads a reporter before the tests' files, and starts it after them.
hideArguments();

module.exports = function (runner, options) {
  let failed = false;
  const report = (test, status, message) => emit('case', { ...place(test), status, message, ms: test.duration || 0 });

  keepOnlyUnits(runner.suite);
  emit('begin');
  runner.on('test', (test) => emit('start', place(test)));
  runner.on('pass', (test) => report(test, 'passed'));
  runner.on('pending', (test) => report(test, 'skipped'));
  runner.on('fail', (test, error) => {
    failed = true;
    const message = describe(error, diffOf(error || {}));
    if (test.type === 'test') report(test, 'failed', message);
    else emit('error', { file: test.file, message: `${test.fullTitle()}: ${message}` });
  });
  runner.once('end', () => emit('end', { stopped: failed && Boolean(options.bail) }));
  startUsualReporter(runner, options);
};
