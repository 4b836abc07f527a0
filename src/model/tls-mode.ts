// What a database URL says about TLS. Either server's URL may spell it as psql does, or as the mysql client does.
import { messageOf, UsageError } from './errors.js';

const MODES = {
  disable: 'disable',
  disabled: 'disable',
  allow: 'allow',
  prefer: 'prefer',
  preferred: 'prefer',
  require: 'require',
  required: 'require',
  'no-verify': 'require',
  'verify-ca': 'verify-ca',
  'verify-full': 'verify-full',
  'verify-identity': 'verify-full',
} as const;

export type TlsMode = (typeof MODES)[keyof typeof MODES];

export const isTlsModeOption = (option: string): boolean => /^ssl[-_]?mode$/i.test(option);

/** Removes the mode from the URL's options, and gives it. Of several, the last counts. */
export function takeTlsMode(options: URLSearchParams, fallback?: string): TlsMode | undefined {
  const given = [...options].filter(([option]) => isTlsModeOption(option));
  for (const [option] of given) options.delete(option);
  const written = given.at(-1)?.[1] ?? fallback;
  if (written === undefined) return undefined;
  const name = written.toLowerCase().replace('_', '-');
  if (Object.hasOwn(MODES, name)) return MODES[name as keyof typeof MODES];
  const known = [...new Set(Object.values(MODES))].join(', ');
  throw new UsageError(`There is no sslmode ${JSON.stringify(written)}. The modes are ${known}.`);
}

/** The ways to connect that a mode permits, in the order to try them. */
export function waysFor<Way>(mode: TlsMode, plain: Way, secure: () => Way): Way[] {
  if (mode === 'disable') return [plain];
  if (mode === 'allow') return [plain, secure()];
  return mode === 'prefer' ? [secure(), plain] : [secure()];
}

/** By the words of the drivers, the servers and Node. */
const NO_TLS = /does not support (SSL|secure connection)/;
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [NO_TLS, 'Turn TLS on at the server, or write sslmode=disable.'],
  [/altnames|cert's CN/, "Use the name on the server's certificate, or write sslmode=verify-ca."],
  [
    /self.signed certificate|unable to (verify the first|get (local )?issuer) certificate|certificate signature/,
    "Name the server's authority with sslrootcert=FILE, or write sslmode=require to encrypt without checking.",
  ],
  [/certificate (has expired|is not yet valid)/, "Renew the server's certificate."],
  [/insecure transport|RSA public key/, 'Write sslmode=require, with TLS on at the server.'],
];

/** What to do about an error, if TLS or the lack of it is its cause. */
export const tlsAdvice = (error: unknown): string | undefined =>
  ADVICE.find(([pattern]) => pattern.test(messageOf(error)))?.[1];

/**
 * Tries the second way if the server was reached and turned the first down, which `isRefusal` tells of a login.
 * The way that worked is moved to the front.
 */
export async function connectEitherWay<Way, Connection>(
  ways: Way[],
  connect: (way: Way) => Promise<Connection>,
  isRefusal: (error: unknown) => boolean,
): Promise<Connection> {
  const [first, second] = ways;
  const isOfWay = (error: unknown): boolean =>
    isRefusal(error) || tlsAdvice(error) !== undefined || /SSL routines/.test(messageOf(error));
  try {
    return await connect(first!);
  } catch (error) {
    if (second === undefined || !isOfWay(error)) throw error;
    const connection = await connect(second).catch((next: unknown) => {
      throw isOfWay(next) && !NO_TLS.test(messageOf(error)) ? error : next;
    });
    ways.splice(0, 2, second, first!);
    return connection;
  }
}
