// On the audio thread: hands the microphone on in blocks of 20 ms, and plays those that come back.

const FULL_SCALE = 2 ** 15;
const FEWEST_BLOCKS = 2; // gathered before playing goes on, against the network's jitter
const MOST_BLOCKS = 10; // beyond these it skips ahead, or the delay would only grow

registerProcessor("exchange", class extends AudioWorkletProcessor {
  heard = new Int16Array(Math.round(sampleRate / 50));
  filled = 0;
  queue = [];
  place = 0;
  playing = false;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (this.queue.push(data) > MOST_BLOCKS) this.queue.splice(1, MOST_BLOCKS - FEWEST_BLOCKS);
      this.playing ||= this.queue.length >= FEWEST_BLOCKS;
    };
  }

  process([[input]], [[output]]) {
    for (const sample of input ?? []) {
      this.heard[this.filled++] = Math.max(-FULL_SCALE, Math.min(FULL_SCALE - 1, sample * FULL_SCALE));
      if (this.filled === this.heard.length) {
        this.port.postMessage(this.heard);
        this.filled = 0;
      }
    }
    for (let index = 0; index < output.length && this.playing; index++) {
      output[index] = this.queue[0][this.place++] / FULL_SCALE;
      if (this.place === this.queue[0].length) {
        this.queue.shift();
        this.place = 0;
        this.playing = this.queue.length > 0;
      }
    }
    return true;
  }
});
