// The forward pass of chapter 7, for a page that cannot wait for Python.
// tests/web/test_home.py holds it to the package's logits.

const sum = (x) => x.reduce((total, xi) => total + xi, 0);
const add = (a, b) => a.map((ai, i) => ai + b[i]);
const dot = (a, b) => a.reduce((total, ai, i) => total + ai * b[i], 0);
const linear = (x, w) => w.map((row) => dot(row, x));

function rmsnorm(x) {
  const scale = (dot(x, x) / x.length + 1e-5) ** -0.5;
  return x.map((xi) => xi * scale);
}

export function softmax(logits) {
  const top = Math.max(...logits);
  const exps = logits.map((z) => Math.exp(z - top));
  const total = sum(exps);
  return exps.map((e) => e / total);
}

/** What the heads gather for the query `q`, side by side. */
function attend(q, { keys, values }, heads) {
  const size = q.length / heads;
  const gathered = [];
  for (let start = 0; start < q.length; start += size) {
    const part = (x) => x.slice(start, start + size);
    const shares = softmax(keys.map((k) => dot(part(q), part(k)) / Math.sqrt(size)));
    for (let i = start; i < start + size; i++) {
      gathered.push(sum(values.map((v, position) => shares[position] * v[i])));
    }
  }
  return gathered;
}

/** For each of `tokens`, the logits of the one after it. */
export function forward({ config, weights }, tokens) {
  const newCache = () => ({ keys: [], values: [] });
  const caches = Array.from({ length: config.n_layer }, newCache);
  return tokens.map((token, position) => {
    let x = rmsnorm(add(weights.wte[token], weights.wpe[position]));
    caches.forEach((cache, layer) => {
      const through = (x, name) => linear(x, weights[`layer${layer}.${name}`]);
      const h = rmsnorm(x);
      cache.keys.push(through(h, "attn_wk"));
      cache.values.push(through(h, "attn_wv"));
      const gathered = attend(through(h, "attn_wq"), cache, config.n_head);
      x = add(x, through(gathered, "attn_wo"));
      const hidden = through(rmsnorm(x), "mlp_fc1").map((z) => Math.max(0, z));
      x = add(x, through(hidden, "mlp_fc2"));
    });
    return linear(x, weights.lm_head);
  });
}

/** A token, drawn by its chance. */
export function draw(chances) {
  let left = Math.random();
  const token = chances.findIndex((chance) => (left -= chance) < 0);
  return token < 0 ? chances.length - 1 : token; // the sum may round to under 1
}
