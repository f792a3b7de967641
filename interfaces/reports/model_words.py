"""What is said of a model, in words."""

from ..export.card import Card
from ..text import counted
from . import sentences


def model(card: Card) -> str:
    return f"{sentences.blend(card.blend)} on {counted(len(card.inputs), 'feature')}"


def threshold(card: Card) -> str:
    return sentences.line_between(card.threshold, card.positive, card.metric, next(iter(card.blend)))
