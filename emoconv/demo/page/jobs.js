// Talking to the server, and showing how that goes.

const RETRY_MILLISECONDS = 1000;

export function say(line, text, kind = "") {
  line.textContent = text;
  line.className = kind;
  if (kind === "alert") line.scrollIntoView({ block: "nearest" });
}

// Gives a player, picture or link its content. Without one, it is hidden and its memory freed.
export function show(element, blob) {
  const attribute = element.tagName === "A" ? "href" : "src";
  URL.revokeObjectURL(element.getAttribute(attribute));
  element.hidden = !blob;
  if (blob) element.setAttribute(attribute, URL.createObjectURL(blob));
  else element.removeAttribute(attribute);
  if (!blob) element.load?.();
}

// One part of the page. Whatever it is given to do cancels what it was doing.
export class Job {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  // `work` gets a function that posts files and fields. What fails is said on `line`.
  async run(line, work) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      await work((path, fields, waitLine = line) => post(path, fields, waitLine, signal));
    } catch (error) {
      if (!signal.aborted) say(line, error.message, "alert");
    }
  }
}

async function post(path, fields, line, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  for (const before = [line.textContent, line.className]; ; ) {
    const reply = await attempt(path, body, signal);
    signal.throwIfAborted();
    if (reply && reply.status < 502) {
      say(line, ...before);
      if (reply.status >= 400) throw new Error(reply.content.detail ?? "The server failed.");
      return reply;
    }
    say(line, "The server cannot be reached, or is full. Trying again…", "waiting");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
}

async function attempt(path, body, signal) {
  try {
    const response = await fetch(path, { method: "POST", body, signal });
    const isJson = response.headers.get("content-type")?.includes("json");
    const content = await (isJson ? response.json() : response.blob());
    return { status: response.status, headers: response.headers, content };
  } catch {
    return null;
  }
}
