const { emit, hideArguments } = require('./events.cjs');

const STATUS = { passed: 'passed', failed: 'failed' };

const place = ({ path, context }) => ({ file: path, project: context?.config?.displayName?.name });

module.exports = class {
  onRunStart() {
    hideArguments();
    emit('begin');
  }

  onTestStart(test) {
    emit('start', place(test));
  }

  onTestCaseStart(test, { ancestorTitles, title }) {
    emit('start', { ...place(test), path: [...ancestorTitles, title] });
  }

  // A case is given as it ends, in case its file never does, and for good with its file.
  onTestCaseResult(test, result) {
    this.emitCase('ended', test, result);
  }

  onTestResult(test, { testResults, testExecError, failureMessage }) {
    for (const result of testResults) this.emitCase('case', test, result);
    if (testExecError) emit('error', { ...place(test), message: failureMessage || testExecError.message });
    emit('done', place(test));
  }

  onRunComplete(_, all) {
    const ended = all.numPassedTestSuites + all.numFailedTestSuites + all.numPendingTestSuites;
    emit('end', { stopped: ended < all.numTotalTestSuites || all.wasInterrupted });
  }

  emitCase(event, test, { ancestorTitles, title, status, duration, failureMessages }) {
    emit(event, {
      ...place(test),
      path: [...ancestorTitles, title],
      status: STATUS[status] || 'skipped',
      ms: duration || 0,
      message: (failureMessages || []).join('\n'),
    });
  }
};
