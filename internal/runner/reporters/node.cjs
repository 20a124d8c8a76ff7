const path = require('path');
const { emit, describe } = require('./events.cjs');

const MAX_PRINTED = 40;

// This reporter is named in NODE_OPTIONS. The tests' own processes get that variable as it was.
const options = process.env.PAWL_NODE_OPTIONS;
delete process.env.PAWL_NODE_OPTIONS;
if (options) process.env.NODE_OPTIONS = options;
else delete process.env.NODE_OPTIONS;

// A file is itself a test, which is reported only if it has no others or fails outside them.
const isFile = ({ name, file, nesting }) => nesting === 0 && (!file || path.resolve(name) === file);

module.exports = async function* (events) {
  const names = []; // of the tests around the one being reported
  const printed = new Map(); // the last lines of each file's standard error
  const waiting = new Set(); // tests that are declared and not reported
  const keyOf = ({ file, line, column, name }) => `${file}:${line}:${column}:${name}`;
  let cancelled = false;

  emit('begin');
  for await (const { type, data } of events) {
    const file = data && (data.file || (data.name && path.resolve(data.name)));
    if (type === 'test:stderr') {
      const key = path.resolve(data.file);
      printed.set(key, [...(printed.get(key) || []), data.message].slice(-MAX_PRINTED));
    } else if (type === 'test:enqueue') {
      if (isFile(data)) emit('found', { file });
      else waiting.add(keyOf(data));
    } else if (type === 'test:dequeue') {
      emit('start', { file, path: isFile(data) ? [] : [data.name] });
    } else if (type === 'test:complete') {
      emit('idle', { file, path: isFile(data) ? [] : [data.name] });
    } else if (type === 'test:start') {
      names.length = data.nesting;
      names.push(data.name);
    } else if (type === 'test:pass' || type === 'test:fail') {
      waiting.delete(keyOf(data));
      emit('idle', { file, path: isFile(data) ? [] : [data.name] });
      const { error, type: kind, duration_ms: ms } = data.details;
      cancelled ||= error?.failureType === 'cancelledByParent';
      if (isFile(data) && error) {
        const signal = error.signal ? `a signal ended it: ${error.signal}\n` : '';
        emit('error', { file, message: signal + (printed.get(file) || []).join('') || error.message });
      } else if (error ? error.failureType !== 'subtestsFailed' : kind !== 'suite') {
        emit('case', {
          file,
          path: isFile(data) ? [] : [...names.slice(0, data.nesting), data.name],
          line: data.line,
          ms,
          status: data.skip || data.todo ? 'skipped' : error ? 'failed' : 'passed',
          message: error && describe(error.cause || error),
        });
      }
    }
  }
  emit('end', { stopped: cancelled, unreported: waiting.size > 0 });
};
