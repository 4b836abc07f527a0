/** A wrong result, a missing program or wrong usage: it is shown without a stack. */
export class BenchError extends Error {}
