# %% [markdown]
# # Taking the model apart
#
# Part I gave a reason for every part of the transformer. Positions tell it the order
# of the letters, attention lets it look back, the norm keeps numbers at a sensible
# size, and the residual connections give gradients a clear road. But a reason is only
# a story. If we leave a part out, does the model really get worse, and by how much?
#
# Such an experiment is an *ablation*. Chapter 21 damages a model after it has
# been trained. Here we take a part away *before* training, which is a harder test of
# that part, because the rest of the model has the chance to make up for it. Before you
# read on, put the four in order, from the one that you think will be missed most.
#
# ## The bench
#
# Every model gets the same names to learn from, and is scored on the same thousand
# that it has never seen.

# %%
import random
from statistics import fmean, median

import matplotlib.pyplot as plt
import numpy as np

from microgpt.arrays.engine import ArrayEngine
from microgpt.baseline import Bigram
from microgpt.batches import as_batch
from microgpt.config import Config
from microgpt.data import embedded_names
from microgpt.inference.score import mean_loss
from microgpt.optim import Recipe
from microgpt.text.modes import LINES
from microgpt.train import train
from microgpt.weights import init_weights

data = LINES.split("\n".join(embedded_names()))
tokenizer = LINES.tokenizer(data)
held_out = as_batch(random.Random(0).sample(data.held_out, 1000), tokenizer, 16)

# %% [markdown]
# We need no second copy of the model. As it runs, the engine shows each activation to
# its hook, and carries on with whatever the hook returns. A hook that only looks can
# tell us their names.


# %%
def activations(engine, batch):
    """Each activation of `engine` as it reads `batch`, by name."""
    found = {}
    hook = engine.hook

    def recording(name, x):
        x = hook(name, x)
        found[name] = x.data
        return x

    engine.hook = recording
    engine.loss(batch)
    engine.hook = hook
    return found


config = Config(tokenizer.vocab_size)
engine = ArrayEngine(config, init_weights(config, random.Random(0)))
print(*activations(engine, held_out), sep="\n")

# %% [markdown]
# Positions and attention are *added* to the residual stream, so we remove them by
# multiplying by zero. The other two call for a small trick. Each norm comes straight
# after the activation that it normalises, and each residual sum straight after the
# sublayer whose output it adds. So a hook that returns the *previous* activation undoes
# them. In place of the normalised stream, the model gets the raw one. In place of the
# stream plus a sublayer's output, it gets that output alone.


# %%
def without(*missing):
    """A hook that takes the named parts out of the model."""
    previous = None

    def hook(name, x):
        nonlocal previous
        is_norm = name == "resid" or name.endswith("_norm")
        is_sum = name.endswith((".mid", ".resid"))
        if name.split(".")[-1] in missing:
            x = x * 0
        if (is_norm and "norm" in missing) or (is_sum and "residuals" in missing):
            x = previous
        previous = x
        return x

    return hook


# %% [markdown]
# One run proves little, since luck in the starting weights and in the order of the
# names moves the result. So each trial is five runs, and we will believe a difference
# only when even the luckiest run of one model loses to the unluckiest of the other.
# Whenever this lab draws a conclusion, an `assert` holds it to that. The option
# `zeroed`, which we shall want later, sets some matrices to zero and *freezes* them, so
# that training cannot move them.


# %%
def trained(seed, *missing, n_layer=1, steps=400, size=16, std=0.08, zeroed=(), **how):
    """A model without the `missing` parts, after `steps` batches of `size` names."""
    config = Config(tokenizer.vocab_size, n_layer)
    weights = init_weights(config, random.Random(seed), std)
    weights |= {name: np.zeros_like(weights[name]) for name in zeroed}
    recipe = Recipe(steps, optimizer="adam", frozen=frozenset(zeroed), **how)
    engine = ArrayEngine(config, weights, recipe)
    engine.hook = without(*missing)
    list(train(engine, LINES.batches(data.train, tokenizer, 16, size, seed)))
    return engine


def trial(*missing, **options):
    """The held-out loss of such a model, for each of five seeds."""
    engines = [trained(seed, *missing, **options) for seed in range(1, 6)]
    return [mean_loss(engine, held_out) for engine in engines]


def beats(ours, theirs):
    return max(ours) < min(theirs)


def show(results):
    for name, losses in results.items():
        spread = f"from {min(losses):.3f} to {max(losses):.3f}"
        print(f"{name:13} {fmean(losses):7.3f}   {spread}")


# %% [markdown]
# ## One part at a time
#
# We start with the model of Part I, and give it 400 steps of 16 names. For a
# baseline we also count pairs, as in chapter 1, over all the training names.

# %%
parts = ["positions", "attention", "norm", "residuals"]
whole = trial()
results = {"whole model": whole, **{f"no {part}": trial(part) for part in parts}}
bigram = Bigram(map(tokenizer.frame, data.train), tokenizer.vocab_size)
counting = bigram.loss(held_out)
show(results)
print(f"{'counting':13} {counting:7.3f}")

cost = {part: fmean(results[f"no {part}"]) - fmean(whole) for part in parts}
assert all(beats(whole, results[f"no {part}"]) for part in parts)
assert all(beats(losses, [counting]) for losses in results.values())
assert beats(results["no positions"] + results["no attention"], results["no norm"])
assert beats(results["no norm"], results["no residuals"])

# %%
fig, ax = plt.subplots()
for row, losses in enumerate(results.values()):
    ax.plot(losses, [row] * len(losses), "o", color="C0", alpha=0.6)
ax.axvline(counting, color="C1", linestyle="--")
ax.text(counting - 0.004, 0.5, "counting pairs", color="C1", ha="right", va="center")
ax.set_yticks(range(len(results)), list(results))
ax.set(xlabel="held-out loss", ylim=(len(results) - 0.5, -0.5))
ax.grid(axis="y")
plt.show()

# %% [markdown] tags=["caption"]
# The held-out loss of each run, with a row for each model. The whole model's five dots
# lie to the left of all the others, and every model lies well to the left of counting.

# %% [markdown]
# Every part is missed: take any one away, and all five runs are worse. The residual
# connections are missed the most. Yet none of the four is a disaster, and the two that
# are missed least are the positions and attention, the idea at the heart of a GPT. How
# can a model do so well when it is not told where it is, or cannot look back?
#
# ## Two parts that cover for each other
#
# Suppose that a head spreads its attention evenly. At position $t$ it then gives the
# opening boundary an attention weight of $1 / (t + 1)$, and that weight says how far
# along the name we are. So a model with attention has a way to work out its position.
# Perhaps that is most of what either part does for it.
#
# If so, taking both away should cost far more than the two costs added together. The
# model would know nothing but the current letter, just like the counting model.

# %%
neither = trial("positions", "attention")
together = fmean(neither) - fmean(whole)
show({"neither": neither})
print(f"cost one at a time: {cost['positions']:.3f} + {cost['attention']:.3f}")
print(f"cost together:      {together:.3f}")

assert together > 2 * (cost["positions"] + cost["attention"])
assert all(counting < loss < counting + 0.06 for loss in neither)

# %% [markdown]
# It lands just behind the counting model. That shows that the two parts overlap, but
# not that they overlap in the way that we said. For that we must look inside. If a
# model knows its position, we should be able to read the position off its residual
# stream. So we fit a straight-line formula from the 16 numbers of the stream, just
# after attention, to the position, and ask what fraction of the position's variance it
# explains. Such a fit is called a *linear probe*.


# %%
def knows_position(engine):
    """The fraction of the variance of the position that the stream explains."""
    stream = activations(engine, held_out)["layer0.mid"]
    stream = np.column_stack([stream, np.ones(len(stream))])
    positions = np.array([t for text in held_out for t in range(len(text) - 1)])
    fitted = stream @ np.linalg.lstsq(stream, positions)[0]
    return 1 - np.var(positions - fitted) / np.var(positions)


known = {
    "whole model": knows_position(trained(1)),
    "no positions": knows_position(trained(1, "positions")),
    "neither": knows_position(trained(1, "positions", "attention")),
}
for name, fraction in known.items():
    print(f"{name:13} {fraction:.0%}")

assert known["no positions"] > 0.75 and known["neither"] < 0.5

# %% [markdown]
# The current token alone says something, since the boundary always comes first. But a
# model that has attention, and is never told its position, knows that position nearly
# as well as one that is told.
#
# Our story also said that *even* attention is enough. We can force it to be even. With
# a query matrix of zeros, every score is zero, and every token so far gets the same
# attention weight. The matrix has to be frozen, or the first step would move it.

# %%
even = dict(zeroed=["layer0.attn_wq"])
evenly = {"even": trial(**even), "no positions": trial("positions", **even)}
show(evenly)
regained = (fmean(neither) - fmean(evenly["no positions"])) / together
print(f"even attention alone wins back {regained:.0%} of the cost of losing both")

assert regained > 0.75
assert beats(whole, evenly["even"]) and fmean(evenly["even"]) - fmean(whole) < 0.04

# %% [markdown]
# A plain average of the tokens so far wins back most of the loss. Choosing *where* to
# look, which is the clever part of attention, is worth something in every run, but to
# this small model it is worth little.
#
# This is the trap in every ablation: a small cost does not show that a part does
# little. It may only show that another part can do the same job.
#
# ## Deeper
#
# The norm and the residual connections were brought in for the sake of *deep* models,
# and one layer hardly tests them. Here are four layers, on a shorter run to save time.
# A failure might only mean that the rate does not suit the damaged model, so the one
# without residuals gets a second try, at a fifth of the rate. For another baseline we
# take a model that reads nothing, and knows only how common each token is. That is
# counting with the same symbol in front of every token.

# %%
deep = dict(n_layer=4, steps=150, size=8)
deeper = {
    "whole model": trial(**deep),
    "no norm": trial("norm", **deep),
    "no residuals": trial("residuals", **deep),
    "  lower rate": trial("residuals", learning_rate=0.002, **deep),
}
show(deeper)


def blindfolded(batch):
    return [("any", token) for tokens in batch for token in tokens[1:]]


seen = as_batch(data.train, tokenizer, 16)
common = Bigram(blindfolded(seen), tokenizer.vocab_size).loss(blindfolded(held_out))
print(f"{'no context':13} {common:7.3f}")

assert beats(deeper["whole model"], deeper["no norm"])
assert fmean(deeper["no norm"]) < fmean(deeper["whole model"]) + 0.15
assert beats([counting + 0.1], deeper["no residuals"] + deeper["  lower rate"])
assert abs(median(deeper["no residuals"]) - common) < 0.05

# %% [markdown]
# Without residual connections the deep model loses to counting every time, at either
# rate. At the usual one, a typical run does no better than a model that reads nothing:
# what it was given is of no use to it after eight sublayers in a row.
#
# The model without a norm is behind, but it copes. Perhaps it is only lucky in its
# starting weights, which are small, so that each sublayer adds little to the stream.
# Let us start them five times as large, and measure the root mean square of the stream
# after each layer, before any training.

# %%
config = Config(tokenizer.vocab_size, n_layer=4)
sizes = {}
for std in (0.08, 0.4):
    for name, missing in ("whole model", []), ("no norm", ["norm"]):
        engine = ArrayEngine(config, init_weights(config, random.Random(1), std))
        engine.hook = without(*missing)
        found = activations(engine, held_out)
        streams = [found[f"layer{layer}.resid"] for layer in range(4)]
        sizes[std, name] = [np.sqrt(np.mean(stream**2)) for stream in streams]
        print(f"{std:<4} {name:11}", *(f"{size:7.1f}" for size in sizes[std, name]))

growth = {case: rms[-1] / rms[0] for case, rms in sizes.items()}
assert growth[0.08, "no norm"] < 2 and growth[0.4, "whole model"] < 4
assert growth[0.4, "no norm"] > 30

# %% [markdown]
# With the norm, every sublayer reads a stream of the same size, and so *adds* about as
# much as the last one did. Without it, a larger stream gives a larger output, and each
# layer *multiplies* the size. Here is what that does to training.

# %%
large = {
    "whole model": trial(std=0.4, **deep),
    "no norm": trial("norm", std=0.4, **deep),
}
show(large)

assert beats(large["whole model"], [3.3]) and beats([10], large["no norm"])

# %% [markdown]
# Blind guessing scores 3.3. With the norm, a bad start is a setback. Without it, the
# run is ruined. Much of the norm's worth is that it forgives.
#
# ## What this does not show
#
# Nearly all these models were trained with one recipe, chosen for the whole model, and
# a damaged one might do better with another. And they were trained briefly, on names,
# where the last letter and the length so far take a model a long way. An ablation tells
# you what a part is worth to this model, on this data, for this long a run.
#
# ## Try it yourself
#
# The hook can already remove the MLP: try `trial("mlp")`. Is it missed more than
# attention? Then give `trial` 3,000 steps, and see whether the cost of even attention
# grows or shrinks as the model has time to learn finer patterns.
