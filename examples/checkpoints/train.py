"""An ordinary training script, which knows nothing of scot: a perceptron on the digits.

It logs each epoch, saves a checkpoint in `--out`, and goes on from the one that it finds there.
"""

import argparse
import pickle
from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

flags = argparse.ArgumentParser(description=__doc__)
flags.add_argument("--out", type=Path, required=True)
flags.add_argument("--epochs", type=int, default=30)
flags.add_argument("--rate", type=float, default=1e-3)
flags.add_argument("--alpha", type=float, default=1e-4)
flags.add_argument("--units", type=int, default=100)
args = flags.parse_args()

images, digits = load_digits(return_X_y=True)
x, x_val, y, y_val = train_test_split(images / 16, digits, random_state=0)
checkpoint, unfinished = args.out / "model.pickle", args.out / "model.tmp"
model = MLPClassifier((args.units,), alpha=args.alpha, learning_rate_init=args.rate, random_state=0)
done = 0
if checkpoint.exists():
    model, done = pickle.loads(checkpoint.read_bytes())

for epoch in range(done + 1, args.epochs + 1):
    model.partial_fit(x, y, classes=range(10))
    val_loss = log_loss(y_val, model.predict_proba(x_val))
    print(f"epoch {epoch}/{args.epochs} - loss: {model.loss_:.5f} - val_loss: {val_loss:.5f}")
    unfinished.write_bytes(pickle.dumps((model, epoch)))
    unfinished.replace(checkpoint)
