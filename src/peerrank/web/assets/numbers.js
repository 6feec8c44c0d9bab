// Read the numbers that the user types.

// Return a typed number, with either decimal mark, or NaN. "1,000" could mean two things, and so is NaN.
export function parseNumber(text) {
  const withPoint = text.trim().replace(/^([+-]?\d+),(\d\d?)$/, "$1.$2");
  return withPoint && Number.isFinite(Number(withPoint)) ? Number(withPoint) : NaN;
}

// Text that is no number is kept as it was typed, so that it is refused by name, and never replaced by a default.
export const numberOrText = (text) => (Number.isNaN(parseNumber(text)) ? text : parseNumber(text));
