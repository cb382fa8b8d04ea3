import type { Env } from "../env.ts";

/**
 * Whether `presented` is the token, in a time that depends on nothing but the presented length. With no token
 * set, nothing is. Encoding both for `timingSafeEqual` would cost more than running a command.
 */
export function isToken({ SKERRY_TOKEN: token }: Env, presented: string): boolean {
  if (!token) return false;
  let difference = token.length ^ presented.length;
  for (let index = 0; index < presented.length; index++) {
    difference |= presented.charCodeAt(index) ^ token.charCodeAt(index % token.length);
  }
  return difference === 0;
}
