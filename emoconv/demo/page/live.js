// The microphone, through the server's stream and back to the speakers.

import { say } from "./jobs.js";
import { chosenModel, chosenTarget } from "./target.js";

const [button, meter, line] = ["button", "meter", "[role=status]"].map((each) => document.querySelector(`#live ${each}`));
const MOST_UNSENT_BYTES = 32_000;
let running = null; // { context, microphone, socket }

export function stopLive(problem) {
  const { context, microphone, socket } = running ?? {};
  running = null;
  socket?.close();
  context?.close();
  for (const track of microphone?.getTracks() ?? []) track.stop();
  button.textContent = "Start";
  meter.value = 0;
  say(line, problem ?? "", problem ? "alert" : "");
}

export function changeLive(anotherModel) {
  if (running?.socket?.readyState === WebSocket.OPEN && !anotherModel) {
    running.socket.send(JSON.stringify(chosenTarget().fields));
  } else if (running) {
    stopLive();
    start();
  }
}

async function start() {
  const model = chosenModel();
  if (!model.live) return stopLive(`${model.name} cannot run live.`);
  if ("like" in chosenTarget().fields) return stopLive("Live, aim for a level or an emotion.");
  const own = (running = { context: new AudioContext({ latencyHint: "interactive" }) });
  button.textContent = "Stop";
  say(line, "Connecting…", "waiting");
  try {
    await own.context.audioWorklet.addModule("page/worklet.js");
    // The browser's own processing would flatten the voice that is to be rated.
    const audio = { channelCount: 1, noiseSuppression: false, autoGainControl: false };
    own.microphone = await navigator.mediaDevices.getUserMedia({ audio });
  } catch {
    if (running === own) stopLive("The microphone cannot be used. It needs your permission, and localhost or HTTPS.");
    return;
  }
  if (running === own) connect(own, model.name);
  else for (const track of own.microphone.getTracks()) track.stop();
}

function connect(own, model) {
  const { context } = own;
  const query = new URLSearchParams({ model, sample_rate: context.sampleRate, ...chosenTarget().fields });
  const socket = (own.socket = new WebSocket(new URL(`stream?${query}`, location.href.replace(/^http/, "ws"))));
  const node = new AudioWorkletNode(context, "exchange", { channelCount: 1, channelCountMode: "explicit", outputChannelCount: [1] });
  let samples = 0;
  socket.binaryType = "arraybuffer";
  socket.onopen = () => context.createMediaStreamSource(own.microphone).connect(node).connect(context.destination);
  socket.onclose = () => running === own && stopLive("The connection was lost. Start again.");
  socket.onmessage = ({ data }) => {
    if (running !== own) return;
    if (typeof data === "string") return stopLive(JSON.parse(data).detail);
    const block = new Int16Array(data);
    samples += block.length;
    meter.value = Math.max(0.9 * meter.value, Math.max(...block) / 2 ** 14);
    const text = `Live for ${Math.floor(samples / context.sampleRate)} s`;
    if (line.textContent !== text) say(line, text);
    node.port.postMessage(block);
  };
  node.port.onmessage = ({ data }) => {
    if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MOST_UNSENT_BYTES) socket.send(data);
  };
}

button.onclick = () => (running ? stopLive() : start());
