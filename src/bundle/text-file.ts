export { readTextFile } from '../model/text-file.js';
