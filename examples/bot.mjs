// A Djardin bot in JavaScript: pioche djardin match "exec=node examples/bot.mjs" greedy
// It keeps the longest chain that it can find, exchanges the rest, and lays cards only to win.
import readline from "node:readline";

const DIRECTIONS = [[0, 1], [0, -1], [1, 0], [-1, 0]];
const sums = (a, b) => ({ "+": [a + b], "-": [a - b, b - a], "*": [a * b], "/": [a / b, b / a] });

// The table is a Map from "row,column" to the pile there: {card, at}.
function* placements(table, hand, rules) {
  const { table_size: size, operations = "+-*/" } = rules;
  const first = 1 - Math.floor(size / 2);
  for (const { card: far, at: [row, column] } of table.values()) {
    for (const [down, right] of DIRECTIONS) {
      const near = table.get(String([row + down, column + right]));
      const at = [row + 2 * down, column + 2 * right];
      if (!near || at.some((n) => n < first || n >= first + size)) continue;
      if (rules.no_cover && table.has(String(at))) continue;
      const given = [...operations].flatMap((sign) => sums(far, near.card)[sign]);
      for (const card of new Set(hand)) if (given.includes(card)) yield { card, at };
    }
  }
}

function without(hand, card) {
  const index = hand.indexOf(card);
  return hand.filter((_, other) => other !== index);
}

function longestChain(table, hand, rules, budget) {
  let best = [];
  for (const placement of placements(table, hand, rules)) {
    if (best.length === hand.length || budget.left-- <= 0) break;
    const after = new Map(table).set(String(placement.at), placement);
    const rest = longestChain(after, without(hand, placement.card), rules, budget);
    const chain = [placement, ...rest];
    if (chain.length > best.length) best = chain;
  }
  return best;
}

function answer({ ask, table, hand, rules, can_draw, exchange_limit }) {
  if (ask === "cover") return { at: table[0].at };
  const piles = new Map(table.map((pile) => [String(pile.at), pile]));
  const chain = longestChain(piles, hand, rules, { left: 2000 });
  const rest = chain.reduce((cards, { card }) => without(cards, card), hand);
  const most = exchange_limit ?? (can_draw ? hand.length : 0);
  if (rest.length && most) return { exchange: rest.slice(-most) };
  return chain.length ? { play: chain } : { replace: true };
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify(answer(JSON.parse(line))));
});
