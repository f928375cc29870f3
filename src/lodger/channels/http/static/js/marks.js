// Where the words that a search matched stand in a text.

const UNSPACED = /[\u0900-\u0fff\u1000-\u17ff\u2600-\u{10ffff}]/u;
const LETTER = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d]";

/** The [start, end] of each. A word counts only whole, unless its script has no spaces. */
export function placesOf(words, text) {
  if (!words.length) return [];
  const choices = [...words]
    .sort((a, b) => b.length - a.length)
    .map((word) => {
      const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
      return UNSPACED.test(word) ? literal : `(?<!${LETTER})${literal}(?!${LETTER})`;
    });
  const found = text.matchAll(new RegExp(choices.join("|"), "giu"));
  return [...found].map(({ index, 0: word }) => [index, index + word.length]);
}
