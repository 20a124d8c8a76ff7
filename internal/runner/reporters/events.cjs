// Shared by pawl's reporters. Each event is a line of JSON, written at once, so that the file is
// whole up to the moment when a run hangs or is ended. See jsEvent in javascript.go.
const fs = require('fs');
const path = require('path');

const MAX_MESSAGE = 8000;

exports.run = require('./run.json');

// Tests that run in the runner's own process may read its arguments, so pawl's are taken out again.
exports.hideArguments = () => {
  const reporter = process.argv.findIndex((arg) => /node_modules[\\/]pawl[\\/]/.test(arg));
  let from = reporter;
  while (/^--reporters?(=default)?$/.test(process.argv[from - 1])) from--;
  const { added } = exports.run;
  if (added.every((arg, i) => process.argv[from - added.length + i] === arg)) from -= added.length;
  if (reporter > 0) process.argv.splice(from, reporter + 1 - from);
};

exports.emit = (event, fields = {}) => {
  if (fields.message) fields.message = String(fields.message).slice(0, MAX_MESSAGE);
  try {
    fs.appendFileSync(path.join(__dirname, 'events.jsonl'), JSON.stringify({ event, ...fields }) + '\n');
  } catch {
    // A test may have replaced fs, or the disk is full. The tests' own verdict still stands.
  }
};

// describe gives an error's message, then any diff, and then its stack.
exports.describe = (error, diff = '') => {
  if (!error || typeof error !== 'object') return String(error);
  const stack = String(error.stack || '');
  const frames = stack.split('\n').filter((line) => /^\s+at /.test(line));
  return [`${error.name || 'Error'}: ${error.message}`, diff, ...frames].join('\n');
};
