// What each part of the picture does, and where the book builds it.
import { h } from "./widgets.js";

/** The title of each section that the picture links to, by its address. */
const SECTIONS = {
  "part1/02-tokens/#there-and-back": "There and back",
  "part1/04-layers/#softmax": "Softmax",
  "part1/05-parameters/#a-vector-for-each-token": "A vector for each token",
  "part1/05-parameters/#training-the-tables": "Training the tables",
  "part1/06-attention/#by-hand": "By hand",
  "part1/06-attention/#several-heads": "Several heads",
  "part1/07-transformer/#thinking-it-over": "Thinking it over",
  "part1/07-transformer/#add-dont-replace": "Add, don't replace",
  "part2/21-inside/#looking-is-not-proof": "Looking is not proof",
  "part3/23-gpt2/#five-differences": "Five differences",
  "part4/29-llama/#positions-as-rotations": "Positions as rotations",
  "part4/29-llama/#a-gate-in-the-mlp": "A gate in the MLP",
  "part4/29-llama/#sharing-keys-and-values": "Sharing keys and values",
};

/** A link to the section called `title`. */
export function link(title) {
  const address = Object.keys(SECTIONS).find((key) => SECTIONS[key] === title);
  const chapter = +address.match(/\/(\d+)-/)[1];
  const { href } = new URL(`../${address}`, import.meta.url);
  // In another tab, since to leave this page is to lose the model.
  return h("a", { href, target: "_blank" }, `Chapter ${chapter}: ${title}`);
}

function head({ arch, n_head, kv_heads }, index) {
  const words = [
    "From the stream, a head makes a query, a key and a value for each token. " +
      "With them a token looks back at the tokens so far, in three steps.",
    "By hand",
  ];
  if (arch === "llama") words.push("Positions as rotations");
  const group = n_head / kv_heads;
  if (group > 1) {
    const first = index - (index % group);
    const range = `${first} ${group > 2 ? "to" : "and"} ${first + group - 1}`;
    words[0] += ` Heads ${range} share their keys and values.`;
    words.push("Sharing keys and values");
  }
  return words;
}

/** For a reader who knows only the model of Part I, what is new in the others. */
export const DESIGNS = {
  micro: "",
  gpt2: "This model has GPT-2’s design. The lesson trains the plainer one of Part I.",
  llama:
    "This model has Llama’s design, with a gated MLP and no table of positions. " +
    "The lesson trains the plainer one of Part I.",
};

const NEURONS = {
  micro: ["ReLU turns every negative answer into 0.", "Thinking it over"],
  gpt2: [
    "GELU brings the negative answers close to 0.",
    "Thinking it over",
    "Five differences",
  ],
  llama: [
    "Its answer is multiplied by a gate, so it can have either sign.",
    "Thinking it over",
    "A gate in the MLP",
  ],
};

const FIRST = {
  micro: "Here that is the sum of the two embeddings, normalised.",
  gpt2: "Here that is the sum of the two embeddings.",
  llama: "Here that is only the token’s embedding.",
};

const LOOKUP = "Each token’s id picks one row of a learned table, wherever it stands.";
const ROTATION =
  "This model has no table of positions: its heads rotate their queries and keys.";
const STREAM = "It holds all that the model has made of a token so far.";

/** By kind of part: what it does, and then the titles of the sections that tell more. */
export const WORDS = {
  tokens: ({ arch }) =>
    arch === "llama"
      ? [`${LOOKUP} ${ROTATION}`, "A vector for each token", "Positions as rotations"]
      : [LOOKUP, "There and back", "A vector for each token"],
  positions: () => [
    "A second table has a row for each position, whichever token stands there. " +
      "Adding it tells the model how far along the text it is.",
    "A vector for each token",
  ],
  first: ({ arch }) => [`${STREAM} ${FIRST[arch]}`, "Add, don't replace"],
  stream: () => [
    `${STREAM} Each branch reads a normalised copy, and adds its result to the stream.`,
    "Add, don't replace",
  ],
  head,
  attention: () => [
    "The heads’ results are laid side by side and mixed by one linear layer. This is " +
      "the only way in which one token’s stream learns of another’s.",
    "Several heads",
  ],
  neurons: ({ arch }) => [
    "The MLP works on each token alone, and each neuron asks one question of the " +
      `stream. ${NEURONS[arch][0]}`,
    ...NEURONS[arch].slice(1),
  ],
  mlp: () => [
    "Each neuron has a vector of its own. The MLP adds them all to the stream, each " +
      "multiplied by its neuron’s number.",
    "Thinking it over",
  ],
  logits: ({ arch }) => [
    `One linear layer turns the ${arch === "micro" ? "" : "normalised "}stream into a ` +
      "score for every token that might come next. Softmax makes chances of the scores.",
    "Softmax",
  ],
};
