#!/usr/bin/env node
// Runs the pawl binary that was installed for this platform. This script is for people at a
// terminal: the hooks that `pawl init` writes find the binary by themselves and start no Node.
'use strict'

const { spawn } = require('node:child_process')
const { constants } = require('node:os')

const platformPackage = `@pawl/${process.platform}-${process.arch}`

function fail(message) {
  console.error(`pawl: ${message}`)
  process.exit(1)
}

function findBinary() {
  const file = process.platform === 'win32' ? 'pawl.exe' : 'pawl'
  try {
    return require.resolve(`${platformPackage}/bin/${file}`)
  } catch {
    if (!(platformPackage in require('../package.json').optionalDependencies)) {
      fail(`there is no binary for ${process.platform} on ${process.arch}. Build it with Go.`)
    }
    fail(`${platformPackage}, which holds the binary, is not installed. ` +
      'Install it beside pawl, or install pawl again with its optional dependencies.')
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: 'inherit' })
child.on('error', (error) => fail(error.message))
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]))

// pawl ends the tests that it started when it is asked to stop, so it must hear of it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => child.kill(signal))
}
