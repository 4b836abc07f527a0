/** The exit code of a run that was stopped before its round's end. */
export const STOPPED = 4;

/** Under npm or npx one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 50;

/** The first SIGINT or SIGTERM calls `stop`. The next exits at once, which loses nothing, as any kill is safe. */
export function onStopSignal(stop: (signal: string) => void, forcedExitCode: number): void {
  let firstAt: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      if (firstAt === undefined) {
        firstAt = performance.now();
        stop(signal);
      } else if (performance.now() - firstAt > ECHO_MS) process.exit(forcedExitCode);
    });
  }
}
