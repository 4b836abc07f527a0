// Values that are kept off the command line and out of the config file.
import fs from 'node:fs';
import path from 'node:path';
import { readTextFile } from '../../model/text-file.js';
import { UsageError } from '../../model/errors.js';

export function valueOfVariable(variable: string): string {
  const value = process.env[variable];
  if (value === undefined) throw new UsageError(`The environment variable ${variable} is not set.`);
  return value;
}

/** The path of the service's systemd credential, if `file` is the bare name of one. */
export function credentialNamed(file: string): string | undefined {
  const credentials = process.env.CREDENTIALS_DIRECTORY;
  const credential = credentials && path.basename(file) === file ? path.join(credentials, file) : undefined;
  return credential && fs.existsSync(credential) ? credential : undefined;
}

/** The text less its last line break. A bare name is first looked for among the service's systemd credentials. */
export function valueOfFile(file: string, folder: string): string {
  return readTextFile(credentialNamed(file) ?? path.resolve(folder, file)).replace(/\r?\n$/, '');
}
