// The benchmarks that are programs of their own. Each runs once, and prints its own report.
import path from 'node:path';
import { start } from '../rig/process.js';
import { site } from '../rig/supplies.js';

async function runScript(name, args) {
  const command = [path.join(import.meta.dirname, '..', name), ...args.map(String)];
  console.log('\n```');
  try {
    await start(process.execPath, command, { stdout: 'inherit', endSignal: 'SIGTERM' }).succeeds();
  } finally {
    console.log('```');
  }
}

export const xpath = () =>
  runScript('xpath.js', [path.join(site('jdk').root, 'java.base/java/lang/class-use/String.html')]);
export const store = ({ size }) => runScript('store.js', ['--keys', size]);
export const soak = ({ size }) => runScript('soak.js', ['--minutes', size]);
export const cluster = ({ size }) => runScript('cluster.js', ['--seconds', size]);
