"""W3C EmotionML 1.0. Its dimensions run from 0 to 1, and it calls valence pleasure."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree as xml

from emoconv.emotion.scale import LOWEST, SPAN
from emoconv.recognition.result import Moment, Recognition

_NAMESPACE = "http://www.w3.org/2009/10/emotionml"
_DIMENSIONS = "http://www.w3.org/TR/emotion-voc/xml#pad-dimensions"
_NAMES = {"valence": "pleasure", "arousal": "arousal", "dominance": "dominance"}
_OWN_NAMESPACE = "urn:emoconv"  # EmotionML has no element for a deviation


def emotionml(results: Iterable[tuple[Path, Recognition, Sequence[Moment]]]) -> str:
    """A document with an `emotion` for each file, or for each of its moments if it has any."""
    root = xml.Element(
        "emotionml",
        {"xmlns": _NAMESPACE, "xmlns:emoconv": _OWN_NAMESPACE, "version": "1.0"},
    )
    root.set("dimension-set", _DIMENSIONS)
    categories: dict[str, None] = {}
    for path, whole, moments in results:
        address = path.absolute().as_uri()
        spans = {f"#t={start:.3f},{end:.3f}": prediction for start, end, prediction in moments}
        root.extend(
            _emotion(prediction, address + span)
            for span, prediction in (spans or {"": whole}).items()
        )
        categories |= dict.fromkeys(whole.categories)
    if categories:
        root.set("category-set", "#categories")
        root.insert(0, vocabulary := xml.Element("vocabulary", type="category", id="categories"))
        vocabulary.extend(xml.Element("item", name=_token(name)) for name in categories)
    xml.indent(root)
    return xml.tostring(root, "us-ascii", xml_declaration=True).decode()


def _emotion(prediction: Recognition, address: str) -> xml.Element:
    emotion = xml.Element("emotion", {"expressed-through": "voice"})
    if prediction.deviations:
        info = xml.SubElement(emotion, "info")
        for name, deviation in prediction.deviations.items():
            value = f"{deviation / SPAN:.3f}"
            xml.SubElement(info, "emoconv:deviation", name=_NAMES[name], value=value)
    for name, probability in prediction.categories.items():
        xml.SubElement(emotion, "category", name=_token(name), confidence=f"{probability:.3f}")
    for ours, theirs in _NAMES.items():
        if (level := getattr(prediction, ours)) is not None:
            xml.SubElement(
                emotion, "dimension", name=theirs, value=f"{(level - LOWEST) / SPAN:.3f}"
            )
    xml.SubElement(emotion, "reference", uri=address)
    return emotion


def _token(name: str) -> str:
    """A name may hold no spaces or punctuation, which a user's own categories can."""
    return "".join(char if char.isalnum() or char in "-." else "_" for char in name)
