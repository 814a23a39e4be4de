// What each action does. The screen changes at once; the outbox tells the server afterwards.
import { $, address, headers, newId } from "./common.js";
import { finish } from "./crowd.js";
import { goOn, isWriting, liveDialog, takeInTurns, takeUp } from "./dialog.js";
import { Editor } from "./editor.js";
import { listen } from "./keys.js";
import { Outbox } from "./outbox.js";
import { Player } from "./player.js";
import { Queue } from "./queue.js";
import { drawClip, drawQueue, drawSaving, drawSpan, hasOtherAnswer, notify, openPairs } from "./view.js";

let me, outbox, queue, player, editor;
let clip = null;
let selected = null;
let lastActionAt = 0;
const undoStack = [];

export async function start(setup) {
  me = await fetch(address("api/me"), { headers }).then(reply => reply.json()).catch(() => null);
  if (!me) return setTimeout(() => start(setup), 2000);
  $(`nav[data-role=${me.role}]`).hidden = false;
  $("#review").classList.add(`as-${me.role}`);
  $("#marking").hidden = !me.marksChecks;
  $("#blind").addEventListener("submit", answerBlind);
  outbox = new Outbox(setup.project, me.id, () => drawSaving(outbox));
  queue = new Queue(outbox, followQueue, takeIn);
  player = new Player();
  editor = new Editor(setup, saveEdit);
  listen(run, () => clip);
  $("#flag-dialog").addEventListener("close", ({ target }) => {
    if (target.returnValue) leave("flag", { note: $("input", target).value.trim() || undefined });
  });
  addEventListener("beforeunload", event => {
    if (outbox.failure && outbox.unsaved.length) event.preventDefault();
  });
  queue.sync();
}

function followQueue() {
  player.show(queue.current, queue.clips);
  drawQueue(queue, outbox, undoStack.length > 0);
  if (queue.current === clip) return;
  clip = queue.current;
  lastActionAt = performance.now();
  selected = null;
  if (!clip) return;
  const unfinished = takeUp(clip);
  select(openPairs(clip)[0] ?? clip.pairs[0]);
  if (unfinished) writeOn(...unfinished);
}

function takeIn(fresh) {
  if (!takeInTurns(clip, fresh)) return;
  const typing = editor.pair || selected?.blind ? document.activeElement : null;
  if (selected?.status !== "pending" || !clip.pairs.includes(selected)) selected = openPairs(clip)[0] ?? selected;
  select();
  typing?.focus();
}

function writeOn(wanted, dialog = selected?.dialog ?? clip.pairs[0]?.dialog ?? Object.keys(clip.dialogs)[0]) {
  if (!clip.dialogs[dialog]) return;
  if (!clip.dialogs[dialog].mayGoOn) return notify("This dialog was imported, or others judge it too, so it stays as it is.");
  send({ action: "go_on", dialog: Number(dialog), wanted });
  goOn(clip, Number(dialog), wanted);
  selected = openPairs(clip).find(pair => pair.dialog == dialog) ?? null;
  select();
  queue.sync();
}

function select(pair) {
  selected = pair ?? selected;
  drawClip(clip, selected, editor);
}

function send(event) {
  const id = newId();
  outbox.add({ id, clip: clip.id, seconds: (performance.now() - lastActionAt) / 1000, ...event });
  lastActionAt = performance.now();
  return id;
}

function judge(pair, action, status, { content = pair.content, reason = null } = {}) {
  const hadOpenPairs = openPairs(clip).length > 0;
  const before = { ...pair };
  const id = send({ pair: pair.id, action, reason, watched: player.watched, ...(["edit", "write"].includes(action) && { content }) });
  undoStack.push({ clip, event: { pair: pair.id, action: "undo", undoes: id }, pair, before });
  Object.assign(pair, { status, content, reason, draftSpan: null, blind: false });
  if (action === "write") clip.pairs.push(pair);

  const index = clip.pairs.indexOf(pair);
  const open = openPairs(clip);
  const dialog = clip.dialogs[pair.dialog];
  const wantsMore = dialog && !dialog.finished && !dialog.writing && dialog.mayGoOn;
  if (action === "edit" && pair.part === "round" && dialog.mayGoOn && !dialog.live) notify("D writes the later rounds again.");
  // In practice, the feedback on the last pair must be seen too.
  if (wantsMore && !open.some(each => each.dialog === pair.dialog)) writeOn(dialog.live ? "round" : "rest", pair.dialog);
  else if (hadOpenPairs && !open.length && clip.kind !== "practice" && !isWriting(clip)) {
    notify("Clip finished. B goes back.");
    queue.advance();
  } else select(open.find(each => clip.pairs.indexOf(each) > index) ?? open[0] ?? pair);
  followQueue();
}

function answerBlind(event) {
  event.preventDefault();
  const answer = event.target.elements.answer.value.trim();
  event.target.reset();
  if (selected.dialog) return confirm(Object.assign(selected, { typed: answer }), { answer }); // the reviewer is A-BOT
  send({ pair: selected.id, action: "blind", answer });
  selected.blind = false;
  select();
}

function mark(pair, name, content) {
  if (!me.marksChecks || pair.part) return;
  if (pair.status === "edited" && !pair.mark) return notify("Mark a pair that is plainly right or plainly wrong, not an edited one.");
  pair.mark = pair.mark === name ? null : name;
  send({ pair: pair.id, action: "mark", mark: pair.mark, content });
  if (content) clip.pairs.push(Object.assign(pair, { content }));
  select(content ? selected : pair);
}

function confirm(pair, changes = {}) {
  const content = { ...pair.content, ...pair.draftSpan, ...changes };
  if (pair.status === "planted") return mark(pair, "gold", content);
  if (!clip.pairs.includes(pair)) return judge(pair, "write", "written", { content });
  if (pair.written) return judge(pair, "edit", "written", { content });
  const unchanged = Object.keys(content).every(name => content[name] === pair.proposed[name]);
  judge(pair, unchanged ? "accept" : "edit", unchanged ? "accepted" : "edited", { content });
}

function reject(reason) {
  judge(selected, "reject", "rejected", { reason, content: selected.proposed ?? selected.content });
}

function edit(pair, field) {
  editor.open(clip, pair);
  select();
  editor.focus(editor.form.elements[field].hidden ? "answer" : field);
}

function saveEdit(pair, content) {
  const said = ({ question, answer, start, end }) => `${question}\n${answer}\n${start}\n${end}`.toLowerCase();
  const options = new Set(content.answer.split("|").map(each => each.trim().toLowerCase()).filter(Boolean));
  if (pair.part === "options" && (options.size !== 4 || content.answer.split("|").length !== 4 || options.has(pair.rightAnswer.toLowerCase()))) {
    return notify("Give 4 different wrong options, with | between them.");
  }
  if (!pair.part && clip.pairs.some(each => each !== pair && !each.part && each.status !== "rejected" && said(each.content) === said(content))) {
    return notify("This clip already has that pair.");
  }
  editor.close();
  confirm(pair, content);
}

function setSpanEdge(edge) {
  if ((editor.pair ?? selected)?.part) return;
  if (!editor.pair && (!clip.pairs.includes(selected) || selected.status === "planted")) return;
  const time = Math.min(Math.round(player.time * 100) / 100, clip.end);
  const old = editor.pair ? editor.span : selected.draftSpan ?? selected.content;
  const span = { start: old.start ?? clip.start, end: old.end ?? clip.end, [edge]: time };
  if (span.start >= span.end) Object.assign(span, edge === "start" ? { end: clip.end } : { start: clip.start });
  if (span.start >= span.end) return notify("A span needs some length.");
  if (editor.pair) {
    editor.setSpan(span);
    drawSpan(clip, span);
  } else if (["pending", "rejected"].includes(selected.status)) {
    selected.draftSpan = span;
    select();
  } else {
    const pair = selected;
    confirm(pair, span);
    select(pair);
  }
}

function leave(action, details) {
  if (action === "flag" || openPairs(clip).length || isWriting(clip)) {
    send({ action, ...details });
    undoStack.push({ clip, event: { action: `un${action}` } });
    notify(action === "flag" ? "Clip flagged." : "Clip skipped.");
  }
  queue.advance();
  followQueue();
}

function undo() {
  const last = undoStack.pop();
  if (!last) return;
  send({ ...last.event, clip: last.clip.id }); // first, so that the clip is open again when it is asked for
  queue.returnTo(last.clip);
  followQueue();
  if (last.pair) Object.assign(last.pair, last.before);
  if (last.pair?.status === "new") clip.pairs.splice(clip.pairs.indexOf(last.pair), 1);
  select(clip.pairs.includes(last.pair) ? last.pair : openPairs(clip)[0] ?? clip.pairs[0]);
  if (selected?.blind) $("#blind").elements.answer.value = selected.typed ?? "";
  notify("Undone.");
}

function back() {
  if (queue.previous) queue.returnTo(queue.previous);
  notify("");
  followQueue();
}

const ANY_TIME = {
  undo,
  back,
  reviewSkipped: () => queue.reviewSkipped(),
  finish: () => finish(queue, outbox),
  dismissRefused: () => outbox.dismissRefused(),
};

const ALSO_WHILE_EDITING = {
  cancelEdit() {
    if (!editor.pair && liveDialog(clip)) return writeOn("rest", liveDialog(clip));
    editor.close();
    select();
  },
  spanStart: () => setSpanEdge("start"),
  spanEnd: () => setSpanEdge("end"),
  togglePause: () => player.togglePause(),
  rewind: () => player.seek(player.time - 1),
  forward: () => player.seek(player.time + 1),
  previousFrame: () => player.step(-1),
  nextFrame: () => player.step(1),
  slower: () => player.changeSpeed(-1),
  faster: () => player.changeSpeed(1),
  toggleSound: () => player.toggleSound(),
};

const ON_A_CLIP = {
  select: () => select(),
  up: () => select(clip.pairs[clip.pairs.indexOf(selected) - 1]),
  down: () => select(clip.pairs[clip.pairs.indexOf(selected) + 1]),
  accept: () => confirm(selected),
  reject: () => reject(null),
  badQuestion: () => reject("bad_question"),
  wrongAnswer: () => reject("wrong_answer"),
  mismatch: () => reject("mismatch"),
  takeOther() {
    if (hasOtherAnswer(selected)) confirm(selected, { answer: selected.otherAnswer });
    else notify("The pretester has no other answer.");
  },
  editAnswer: () => edit(selected, "answer"),
  editQuestion: () => edit(selected, "question"),
  write() {
    const content = { question: "", answer: "", type: null, start: clip.start, end: clip.end };
    edit({ id: newId(), content, status: "new", written: true, agreement: null }, "question");
  },
  rewrite: () => writeOn("rest"),
  answerLive: () => writeOn(liveDialog(clip) ? "rest" : "round", liveDialog(clip)),
  markGold: () => mark(selected, "gold"),
  markPractice: () => mark(selected, "practice"),
  plant() {
    if (!me.marksChecks) return;
    const content = clip.decoys?.shift() ?? { question: "", answer: "", type: null, start: clip.start, end: clip.end };
    edit({ id: newId(), content, status: "planted", agreement: null }, content.question ? "answer" : "question");
    notify("Save this only if it is surely wrong.");
  },
  playSpan() { select(); player.seek((selected.draftSpan ?? selected.content).start); },
  skip: () => leave("skip"),
  flag() {
    $("#flag-dialog form").reset();
    Object.assign($("#flag-dialog"), { returnValue: "" }).showModal();
  },
};

const ON_A_PAIR = [
  "accept", "reject", "badQuestion", "wrongAnswer", "mismatch", "takeOther", "editAnswer", "editQuestion",
  "markGold", "markPractice",
];

function run(action, row, byKey = false) {
  // Someone who is answering Q-BOT may start typing before its question is there.
  if (byKey && liveDialog(clip) && isWriting(clip) && !editor.pair) return;
  if (clip && action in ALSO_WHILE_EDITING) return ALSO_WHILE_EDITING[action]();
  if (editor.pair) {
    editor.focus("question");
    return notify("Save or cancel the edit first.");
  }
  if (action in ANY_TIME) return ANY_TIME[action]();
  if (!clip && action === "write") back(); // with nothing else up, it is for the last clip
  if (!clip) return;
  selected = clip.pairs[row] ?? selected;
  if (ON_A_PAIR.includes(action) && !clip.pairs.includes(selected)) return;
  const answersFirst = selected?.blind && !(selected.dialog && ["reject", "badQuestion"].includes(action));
  if (ON_A_PAIR.includes(action) && (answersFirst || selected.status === "history" || (selected.status === "planted" && !action.startsWith("mark")))) return select();
  ON_A_CLIP[action]();
}
