import { OperationError } from '../model/errors.js';

/**
 * A command that is turned down before it has changed anything, so the crawl goes on. Any other error in a turn is a
 * crash, whatever its class: a store that fails in the middle of a command must not have half of it committed.
 */
export class Refusal extends OperationError {}
