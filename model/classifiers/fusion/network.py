"""Small neural networks: scikit-learn trains them, and tagging needs only their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from model.matrices import Arrays

_BATCH = 256
_MIN_STEPS = 200  # between two looks at the weights, so that a small set is still learnt


def probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


@dataclass(frozen=True)
class Network:
    layers: Sequence[np.ndarray]  # each has its biases as its last row

    @classmethod
    def train(
        cls,
        features: np.ndarray,
        right: np.ndarray,
        sizes: tuple[int, ...],
        rounds: int,
        penalty: float,
        seed: int = 0,
    ) -> Self:
        """The weights are averaged over the later rounds, which smooths out the noise of the last steps."""
        from sklearn.neural_network import MLPClassifier

        scaled, means, spreads = _standardised(features)
        batch = int(np.clip(len(scaled) // _MIN_STEPS, 1, _BATCH))
        state = np.random.RandomState(seed)
        perceptron = MLPClassifier(
            sizes, alpha=penalty * batch, batch_size=batch, learning_rate_init=0.002, random_state=state
        )
        history = []
        for _ in range(rounds):
            perceptron.partial_fit(scaled, right, classes=[False, True])
            history.append([np.vstack(layer) for layer in zip(perceptron.coefs_, perceptron.intercepts_, strict=True)])
            for coefficients in perceptron.coefs_:
                coefficients[np.abs(coefficients) < 1e-8] = 0  # the processor is very slow at tiny numbers
        layers = [np.mean(layer, axis=0) for layer in zip(*history[rounds // 3 :], strict=True)]
        return cls([_unscaled(layers[0], means, spreads), *layers[1:]])

    @classmethod
    def train_linear(cls, features: np.ndarray, right: np.ndarray) -> Self:
        """A logistic regression, which is a network without hidden layers."""
        from sklearn.linear_model import LogisticRegression

        scaled, means, spreads = _standardised(features)
        regression = LogisticRegression(C=0.1, max_iter=1000).fit(scaled, right)
        return cls([_unscaled(np.append(regression.coef_, regression.intercept_)[:, None], means, spreads)])

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        for layer in self.layers[:-1]:
            features = features @ layer[:-1]
            features += layer[-1]
            np.maximum(features, 0, out=features)
        return features @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]


@dataclass(frozen=True)
class Committee:
    """Networks of one shape, whose log-odds are averaged."""

    networks: Sequence[Network]

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        return np.mean([network.log_odds(features) for network in self.networks], axis=0)

    def pack(self, name: str) -> dict[str, np.ndarray]:
        layers = zip(*(network.layers for network in self.networks), strict=True)
        return {f"{name}.{depth}": np.stack(layer) for depth, layer in enumerate(layers)}

    @classmethod
    def unpack(cls, arrays: Arrays, name: str) -> Self:
        layers = [arrays[key] for key in sorted(arrays) if key.startswith(f"{name}.")]
        return cls([Network(own) for own in zip(*layers, strict=True)])


def _standardised(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    means = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    spreads = np.maximum(features.std(axis=0), 0.1)
    return (features - means) / spreads, means, spreads


def _unscaled(layer: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """A first layer that takes features as they come, from one that took them standardised."""
    weights = layer[:-1] / spreads[:, None]
    return np.vstack([weights, layer[-1] - means @ weights]).astype(np.float32)
