/** Each role may do all that the ones before it may. */
export const ROLES = ['viewer', 'operator', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** Who asks. */
export interface Caller {
  readonly name: string;
  readonly role: Role;
  /** The network address. Left out for the socket, whose users are all admins. */
  readonly address?: string;
}

/** No user can have this name. */
export const LOCAL_CALLER: Caller = { name: '(local)', role: 'admin' };

export const hasRole = (role: Role, least: Role): boolean => ROLES.indexOf(role) >= ROLES.indexOf(least);
