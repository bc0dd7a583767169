// The clip, its conversions and its recognition.

import { Job, say, show } from "./jobs.js";
import { changeLive, stopLive } from "./live.js";
import { arrange, chosenModel, chosenTarget, form, modelNames, offerModels } from "./target.js";

const ROOM_TO_SLOW_DOWN = 1.3; // on the time axis that source and result share
const LONGEST_RECORDING_MILLISECONDS = 59_000;

const $ = (selector) => document.querySelector(selector);
const jobs = Object.fromEntries(["source", "picture", "result", "ladder", "comparison", "recognition"].map((name) => [name, new Job()]));
const offer = await (await fetch("offer")).json();
let clip = null; // { file, stem, seconds }, as the server gave it back
let tab = "convert";
let recorder = null;

function bringIntoView(element) {
  element.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

// A copy in memory: the file on the disk may change, or go.
async function held(file) {
  if (file.size > offer.megabytes * 1e6) throw new Error(`${file.name}: holds more than ${offer.megabytes} MB`);
  return new File([await file.arrayBuffer()], file.name);
}

function takeClip(loading) {
  clip = null;
  for (const job of Object.values(jobs)) job.cancel();
  for (const element of document.querySelectorAll("#source audio, #source img")) show(element);
  $("#source").hidden = true;
  say($("#source p"), "");
  refresh(["ladder", "comparison"]);
  say($("#message"), "Listening to the recording…", "waiting");
  jobs.source.run($("#message"), async (post) => {
    const given = await held(await loading);
    const { content, headers } = await post("source", { file: given });
    const stem = given.name.replace(/\.[^.]*$/, "").slice(0, 40) || "speech";
    clip = { file: new File([content], given.name), stem, seconds: headers.get("x-seconds") };
    say($("#message"), given.name);
    $("#source").hidden = false;
    show($("#source audio"), content);
    refresh([], true);
    jobs.picture.run($("#message"), (post) => draw(post, $("#source img"), content));
  });
}

async function draw(post, image, sound) {
  show(image, (await post(`describe?seconds=${clip.seconds * ROOM_TO_SLOW_DOWN}`, { file: sound })).content);
}

// Old results go at once, and the open tab's are made anew.
function refresh(stale, scrolls = false) {
  for (const name of ["result", "recognition", ...stale]) jobs[name].cancel();
  for (const name of stale) emptyCards(name);
  for (const element of document.querySelectorAll("#result audio, #result img, #result a, #recognition img")) show(element);
  say($("#recognition p"), clip ? "" : "Give a clip to see what a recognizer hears in it.");
  $("#results").hidden = !clip;
  if (clip && tab === "convert") convert(scrolls);
  if (clip && tab === "recognize") recognize();
}

function convert(scrolls) {
  const line = $("#result p");
  say(line, "Converting…", "waiting");
  if (scrolls) bringIntoView($("#result"));
  jobs.result.run(line, async (post) => {
    const target = await checkedTarget();
    const sound = await fill(post, $("#result"), chosenModel().name, target);
    if (scrolls) bringIntoView($("#result"));
    await draw(post, $("#result img"), sound);
    await judge(post, line, sound, target);
  });
}

async function checkedTarget() {
  const target = chosenTarget();
  if (!("like" in target.fields)) return target;
  if (!target.fields.like) throw new Error("Choose a reference clip.");
  return { ...target, fields: { like: await held(target.fields.like) } };
}

async function fill(post, panel, model, target) {
  const line = panel.querySelector("p");
  const { content, headers } = await post(`convert?model=${encodeURIComponent(model)}`, { file: clip.file, ...target.fields }, line);
  if (panel.id === "result") say($("#source p"), `Arousal heard: ${headers.get("x-source-arousal")}`);
  show(panel.querySelector("audio"), content);
  show(panel.querySelector("a"), content);
  panel.querySelector("a").download = `${[clip.stem, model, decodeURIComponent(headers.get("x-tag") ?? "")].filter(Boolean).join("_")}.wav`;
  say(line, `Asked for ${target.words}. Measuring, which at first downloads the judge…`, "waiting");
  return content;
}

async function judge(post, line, sound, target) {
  try {
    const { arousal, emotion } = (await post("judge", { file: sound }, line)).content;
    const heard = target.fields.emotion && emotion ? `, heard as ${emotion}` : "";
    say(line, `Asked for ${target.words}. Level reached: ${arousal.toFixed(1)}${heard}`);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    say(line, `Asked for ${target.words}. The level reached is not measured: ${error.message}.`);
  }
}

function emptyCards(name) {
  for (const element of document.querySelectorAll(`#${name} audio, #${name} a`)) show(element);
  $(`#${name}`).replaceChildren();
}

// Each order is [heading, model, target].
function fillCards(name, makeOrders) {
  emptyCards(name);
  jobs[name].run($("#result p"), async (post) => {
    const cards = (await makeOrders()).map(([heading, model, target]) => {
      const card = $("#card").content.firstElementChild.cloneNode(true);
      card.querySelector("h3").textContent = card.querySelector("audio").ariaLabel = heading;
      say(card.querySelector("p"), "Converting…", "waiting");
      return { card, line: card.querySelector("p"), model, target };
    });
    $(`#${name}`).replaceChildren(...cards.map(({ card }) => card));
    bringIntoView(cards[0].card);
    for (const each of cards) {
      try {
        each.sound = await fill(post, each.card, each.model, each.target);
      } catch (error) {
        if (error.name === "AbortError") throw error;
        say(each.line, error.message, "alert");
      }
    }
    for (const { line, sound, target } of cards) if (sound) await judge(post, line, sound, target);
  });
}

function recognize() {
  const line = $("#recognition p");
  say(line, "Listening, which at first downloads the recognizer…", "waiting");
  jobs.recognition.run(line, async (post) => {
    const { categories, emotion, timeline, ...rated } = (await post("recognize", { file: clip.file })).content;
    const ratings = ["arousal", "valence", "dominance"].filter((name) => rated[name]).map((name) => `${name} ${rated[name].toFixed(1)}`);
    const likeliest = emotion ? ` The likeliest emotion is ${emotion}, at ${Math.round(100 * categories[emotion])}%.` : "";
    say(line, `From 1 to 7, it hears ${ratings.join(", ")}.${likeliest}`);
    Object.assign($("#recognition img"), { src: timeline, hidden: false });
    bringIntoView(line);
  });
}

async function record() {
  if (recorder) return recorder.stop();
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    const own = (recorder = new MediaRecorder(stream));
    const timer = setTimeout(() => own.stop(), LONGEST_RECORDING_MILLISECONDS);
    own.ondataavailable = ({ data }) => {
      clearTimeout(timer);
      for (const track of stream.getTracks()) track.stop();
      recorder = null;
      $("#record").textContent = "Record";
      takeClip(new File([data], "recording"));
    };
    own.start();
    $("#record").textContent = "Stop recording";
    say($("#message"), "Recording…", "waiting");
  } catch {
    say($("#message"), "The microphone cannot be used. It needs your permission, and localhost or HTTPS.", "alert");
  }
}

function openTab(name) {
  tab = name;
  stopLive();
  for (const button of document.querySelectorAll("[role=tab]")) button.ariaSelected = button.dataset.tab === tab;
  for (const part of document.querySelectorAll("[data-in]")) part.hidden = !part.dataset.in.includes(tab);
  arrange(tab === "live");
  refresh([]);
}

offerModels(offer.models);
for (const name of offer.examples) {
  const button = Object.assign(document.createElement("button"), { textContent: `Example: ${name.replace(/^synthetic-|\.flac$/g, "")}` });
  button.onclick = () => takeClip(fetch(`examples/${name}`).then(async (reply) => new File([await reply.blob()], name)));
  $("#examples").append(button);
}
for (const button of document.querySelectorAll("[role=tab]")) button.onclick = () => openTab(button.dataset.tab);
$("#clip").onchange = ({ target }) => {
  if (target.files.length) takeClip(target.files[0]);
  target.value = ""; // so that the same file can be given again
};
$("#record").onclick = record;
$("#all-levels").onclick = () => fillCards("ladder", () => {
  const model = chosenModel().name;
  return [1, 2, 3, 4, 5, 6, 7].map((arousal) => [`Level ${arousal} by ${model}`, model, { fields: { arousal }, words: arousal }]);
});
$("#all-models").onclick = () => fillCards("comparison", async () => {
  const target = await checkedTarget();
  return modelNames().map((model) => [`${model}: ${target.words}`, model, target]);
});
form.oninput = () => arrange(tab === "live");
form.onchange = ({ target }) => {
  refresh([target.name === "model" ? "ladder" : "comparison"]);
  changeLive(target.name === "model");
};
form.onsubmit = (event) => event.preventDefault();
openTab(tab);
