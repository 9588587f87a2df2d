/** The bytes that the scanners look for. As an enum they are compiled into the code that uses them. */
export enum Ascii {
  Tab = 0x09,
  LineFeed = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  Quote = 0x22,
  Plus = 0x2b,
  Comma = 0x2c,
  Dash = 0x2d,
  Point = 0x2e,
  Zero = 0x30,
  Colon = 0x3a,
  T = 0x54,
  Z = 0x5a,
  OpenList = 0x5b,
  Backslash = 0x5c,
  CloseList = 0x5d,
  LowerE = 0x65,
  LowerN = 0x6e,
  LowerU = 0x75,
  OpenObject = 0x7b,
  CloseObject = 0x7d,
}

export const isDigit = (byte: number): boolean => (byte - Ascii.Zero) >>> 0 <= 9;
