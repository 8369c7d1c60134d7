// The solver's help: the live status, a hint, the winning moves, the way back, and the solution.

import { Latest, search } from "../api.js";
import {
  byId,
  enable,
  find,
  icon,
  make,
  pause,
  recall,
  remember,
  reveal,
  set,
  wire,
} from "../dom.js";
import { announce, inTurn, report, showStatus } from "../shell.js";
import { t } from "../words.js";
import {
  cardsAt,
  cardsHome,
  FOUNDATION,
  placeName,
  splitPlace,
  spokenMove,
  writtenMove,
} from "./cards.js";

const SLOWEST_MS = 2400; // Each notch of the speed halves it.

/**
 * @typedef {import("./cards.js").Game} Game
 * @typedef {import("./cards.js").Move} Move
 * @typedef {"solved" | "impossible" | "undecided"} Verdict
 * @typedef {object} Hint
 * @property {Move | null} move
 * @property {Move | null} better_move
 * @property {number | null} losing_move
 * @property {number | null} winnable_after
 * @property {number | null} lost_after
 * @typedef {{play: (move: Move) => Promise<unknown>, goTo: (played: number) => Promise<unknown>}} Player
 */

export class Help {
  /** @type {Game | null} */
  #game = null;
  /** @type {Verdict | null} */
  #verdict = null;
  /** @type {Hint | null} */
  #loss = null;
  /** @type {Move | null} */
  #hinted = null;
  #announced = "";
  #marksWinners = false;
  #isPlaying = false;
  #position = new Latest(); // Every search about the position on the table.
  #signal = this.#position.start();
  #playback = new Latest();
  #isHinting = false;
  #switch = find("help-switch", HTMLInputElement);
  #speed = find("speed", HTMLInputElement);
  #board;
  #player;

  /**
   * @param {import("./board.js").Board} board
   * @param {Player} player
   */
  constructor(board, player) {
    this.#board = board;
    this.#player = player;
    this.#switch.checked = recall("help", true);
    this.#switch.addEventListener("change", () => {
      remember("help", this.#switch.checked);
      this.stopPlaying();
      this.#refresh();
    });
    this.#speed.value = recall("speed", "2");
    this.#speed.addEventListener("change", () => remember("speed", this.#speed.value));
    wire({
      hint: () => this.#hint().catch(report),
      winners: () => {
        this.#marksWinners = !this.#marksWinners;
        this.#refresh();
      },
      rescue: () => inTurn(() => this.#rescue()),
      solve: () => this.#playSolution().catch(report),
      "stop-playing": () => this.stopPlaying(),
    });
  }

  /** @param {Game} game */
  follow(game) {
    this.#game = game;
    this.#refresh();
  }

  leave() {
    this.stopPlaying();
    this.#position.cancel();
  }

  stopPlaying() {
    this.#playback.cancel();
    this.#setPlaying(false);
  }

  /** Forget all that was found, and ask again. */
  #refresh() {
    this.#signal = this.#position.start();
    this.#verdict = this.#loss = null;
    this.#isHinting = false;
    this.#showHint(null);
    this.#showWinners([]);
    this.#showButtons();
    if (this.#game && this.#switch.checked) this.#judge(this.#game).catch(report);
  }

  /** @param {Game} game */
  async #judge(game) {
    if (game.won) return this.#say("won");
    this.#say("thinking");
    this.#verdict = /** @type {Verdict} */ ((await this.#ask("status")).verdict);
    this.#say(
      this.#verdict,
      this.#hinted ? t("app_try_move", { move: writtenMove(this.#hinted) }) : undefined,
    );
    this.#showButtons();
    if (this.#verdict === "impossible") {
      const loss = /** @type {Hint} */ (await this.#ask("hint"));
      this.#loss = loss;
      this.#say("impossible", blame(game, loss));
      byId("moves").children[(loss.losing_move ?? 0) - 1]?.classList.add("losing");
      this.#showButtons();
    } else if (this.#marksWinners && !this.#isPlaying) {
      /** @type {(Move & {verdict: Verdict})[]} */
      const moves = (await this.#ask("analyse")).moves;
      const count = (/** @type {Verdict} */ v) => moves.filter((m) => m.verdict === v).length;
      const winners = moves.filter((move) => move.verdict === "solved");
      this.#showWinners(winners);
      this.#say(
        this.#verdict,
        t("app_winners_named", {
          winning: winners.length,
          all: moves.length,
          open: count("undecided"),
        }),
      );
      announce(winners.map(spokenMove).join(". "));
    }
  }

  /**
   * @param {string} question
   * @param {AbortSignal} signal
   */
  async #ask(question, signal = this.#signal) {
    const waiting = (/** @type {"thinking" | "compiling"} */ state) =>
      this.#verdict ? this.#say(this.#verdict, t(`app_status_${state}`)) : this.#say(state);
    try {
      return await search(`freecell/${question}`, { id: this.#game?.id }, signal, waiting);
    } catch (error) {
      if (!signal.aborted) this.#say(this.#verdict ?? "unknown");
      throw error;
    }
  }

  /**
   * @param {string} state
   * @param {string} [detail]
   */
  #say(state, detail = t(`app_detail_${state}`)) {
    const words = `${t(`app_status_${state}`)} ${detail}`;
    showStatus("status", state, t(`app_status_${state}`), detail);
    if (state === "thinking" || words === this.#announced) return;
    this.#announced = words;
    announce(words);
  }

  #showButtons() {
    const [isOn, canWin] = [this.#switch.checked, this.#verdict === "solved"];
    set(byId("freecell-screen"), { "data-help": isOn });
    reveal({ status: isOn, "help-buttons": isOn && !this.#isPlaying, playing: this.#isPlaying });
    const rescue = typeof this.#loss?.winnable_after === "number";
    enable({ hint: canWin, solve: canWin, rescue });
    byId("winners").ariaPressed = String(this.#marksWinners);
  }

  async #hint() {
    if (this.#isHinting) return;
    this.#isHinting = true;
    const asked = this.#ask("hint").finally(() => {
      this.#isHinting = false;
    });
    const { move } = /** @type {Hint} */ (await asked);
    if (!move) return this.#say(this.#verdict ?? "undecided");
    this.#showHint(move);
    this.#say("solved", t("app_try_move", { move: writtenMove(move) }));
    announce(spokenMove(move));
  }

  /** @param {Move | null} move */
  #showHint(move) {
    this.#hinted = move;
    const onCard = move && this.#game && move.to !== FOUNDATION && cardsAt(this.#game, move.to);
    this.#board.mark("hinted", move?.cards ?? []);
    this.#board.mark("hinted-target", move ? [(onCard || []).at(-1) ?? move.to] : []);
  }

  /**
   * Each card that has a winning move gets a badge for each place where it wins.
   * @param {Move[]} moves
   */
  #showWinners(moves) {
    for (const badges of this.#board.root.querySelectorAll(".badges")) badges.remove();
    const heads = moves.map((move) => move.cards[0]);
    this.#board.mark("winning", heads);
    for (const card of new Set(heads)) {
      const badges = moves
        .filter((move) => move.cards[0] === card)
        .map(({ to }) => {
          const [kind, index] = splitPlace(to);
          const sign = kind === "column" ? String(index + 1) : icon(kind);
          return make("b", { title: placeName(to) }, sign);
        });
      this.#board.element(card)?.append(make("span", { class: "badges" }, ...badges));
    }
  }

  async #rescue() {
    const loss = this.#loss;
    if (typeof loss?.winnable_after !== "number") return;
    await this.#player.goTo(loss.winnable_after);
    this.#showHint(loss.better_move);
  }

  async #playSolution() {
    const signal = this.#playback.start();
    this.#setPlaying(true);
    try {
      /** @type {Move[]} */
      const moves = (await this.#ask("solve", signal)).moves;
      for (const { cards, from, to } of moves) {
        const game = this.#game;
        if (!game || cardsHome(game).includes(cards[0])) continue; // It went home by itself.
        await inTurn(() => signal.aborted || this.#player.play({ cards, from, to }));
        if (this.#game === game || this.#game?.won) break;
        await pause(SLOWEST_MS / 2 ** this.#speed.valueAsNumber);
        signal.throwIfAborted();
      }
    } finally {
      if (!signal.aborted) this.#setPlaying(false);
    }
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    const [leaving, coming] = isPlaying ? ["help-buttons", "stop-playing"] : ["playing", "solve"];
    const hadFocus = byId(leaving).contains(document.activeElement);
    this.#isPlaying = isPlaying;
    this.#showButtons();
    if (hadFocus) byId(coming).focus();
  }
}

/**
 * @param {Game} game
 * @param {Hint} loss
 */
function blame(game, { losing_move, lost_after }) {
  if (losing_move)
    return t("app_lost_by", {
      number: losing_move,
      move: writtenMove(game.line[losing_move - 1][0]),
    });
  return lost_after ? t("app_lost_by_at_most", { number: lost_after }) : t("app_lost_from_start");
}
