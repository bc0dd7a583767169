// The form that says what a clip is to become.

export const form = document.querySelector("#target");
const fields = form.elements;
let models = [];

export function offerModels(offered) {
  models = offered;
  for (const { name, description } of models) {
    const label = document.createElement("label");
    const choice = Object.assign(document.createElement("input"), { type: "radio", name: "model", value: name });
    choice.checked = name === models[0].name;
    label.append(choice, ` ${name} `, Object.assign(document.createElement("small"), { textContent: description }));
    document.querySelector("#models").append(label);
  }
}

export const chosenModel = () => models.find(({ name }) => name === new FormData(form).get("model"));
export const modelNames = () => models.map(({ name }) => name);

// Shows the controls of the chosen aim. Aims that the model has not learned are marked.
export function arrange(live) {
  const model = chosenModel();
  const emotions = model.emotions.length ? model.emotions : models.find((each) => each.emotions.length)?.emotions;
  const earlier = fields.emotion.value;
  fields.emotion.replaceChildren(...(emotions ?? []).map((name) => new Option(name, name, false, name === earlier)));
  const able = { level: true, emotion: model.emotions.length, valence: model.valence, like: !live };
  for (const option of fields.kind.options) option.disabled = !able[option.value];
  const kind = fields.kind.value;
  const shown = [kind, kind === "emotion" && fields.levelled.checked ? "levelled" : ""];
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").some((name) => shown.includes(name));
  }
  for (const shown of form.querySelectorAll("[data-value]")) shown.textContent = fields[shown.dataset.value].value;
}

// The fields of the request, and what they ask for in words.
export function chosenTarget() {
  const [arousal, valence, emotion, strength] = ["arousal", "valence", "emotion", "strength"].map((name) => fields[name].value);
  switch (fields.kind.value) {
    case "emotion":
      return fields.levelled.checked
        ? { fields: { emotion, strength, arousal }, words: `${emotion} at ${arousal}` }
        : { fields: { emotion, strength }, words: emotion };
    case "valence":
      return { fields: { arousal, valence }, words: `${arousal} with valence ${valence}` };
    case "like":
      return { fields: { like: fields.like.files[0] }, words: "the reference's mood" };
    default:
      return { fields: { arousal }, words: arousal };
  }
}
