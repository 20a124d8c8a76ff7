import { createRequire } from 'node:module';

const { emit, describe } = createRequire(import.meta.url)('./events.cjs');

const STATUS = { pass: 'passed', fail: 'failed' };

const place = (file) => ({ file: file.filepath, project: file.projectName || undefined });
const messageOf = (errors) => (errors || []).map((error) => describe(error, error.diff)).join('\n');

function pathOf(task) {
  const path = [];
  for (let at = task; at && !at.filepath; at = at.suite) path.unshift(at.name);
  return path.filter(Boolean); // vitest 1 puts a nameless group around a file's tests
}

// The hooks up to onTestRunEnd came with vitest 3. Older ones call only onInit and onFinished.
export default class {
  onInit() {
    emit('begin');
  }

  // Only files are said to start. vitest holds back the news of a test for a moment, and an endless
  // loop then keeps it from ever being sent, so the last test heard of may be an innocent one.
  onTestModuleQueued(module) {
    emit('start', place(module.task));
  }

  onTestCaseResult({ task }) {
    this.emitCase('ended', task.file, task);
  }

  onTestModuleEnd(module) {
    emit('idle', place(module.task));
  }

  onTestRunEnd(modules, errors, reason) {
    this.onFinished(modules.map((module) => module.task), errors, reason === 'interrupted');
  }

  onFinished(files = [], errors = [], interrupted) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) {
      this.emitTask(file, file);
      emit('done', place(file));
    }
    for (const error of errors) emit('error', { message: describe(error) });
    emit('end', { stopped: interrupted === true || this.unrun });
  }

  emitTask(file, task) {
    if (!task.tasks) {
      this.unrun ||= task.mode === 'run' && !task.result;
      this.emitCase('case', file, task);
      return;
    }
    if (task.result?.errors?.length) emit('error', { ...place(file), message: messageOf(task.result.errors) });
    for (const inner of task.tasks) this.emitTask(file, inner);
  }

  emitCase(event, file, task) {
    const { state, duration, errors } = task.result || {};
    emit(event, {
      ...place(file),
      path: pathOf(task),
      status: STATUS[state] || 'skipped',
      ms: duration || 0,
      message: messageOf(errors),
    });
  }
}
