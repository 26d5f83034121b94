"""What our widgets share: answering the page, letting go, and a picture to fall back on."""

import base64
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets
from ipywidgets.widgets.widget import _instances

STATIC = Path(__file__).parent / "static"
BUNDLE = (STATIC / "explorer.js").read_text("utf-8")


class Checked(traitlets.TraitType):
    """A trait whose validator sees every value. That of `traitlets.Any` is not shown None."""

    default_value = None


class Uncompared(Checked):
    """A trait for tables, whose `==` gives no yes or no. Any other object is a change."""

    def set(self, obj: Any, value: Any) -> None:
        old, new = self.get(obj), self._validate(obj, value)
        obj._trait_values[self.name] = new
        if new is not old:
            obj._notify_trait(self.name, old, new)


class Releasing(ipywidgets.DOMWidget):
    """ipywidgets keeps each widget, and so its data, for ever. This one lets go.

    Once its last view is gone, as when its cell runs again, only the user's own variables keep
    it alive. When it closes, so do the widgets that it is made of.
    """

    def __init__(self, **traits: Any) -> None:
        super().__init__(_view_count=0, **traits)

    def close(self) -> None:
        """Remove the widget from every page, and from the kernel's list of widgets."""
        parts = _parts(self) if self.comm is not None else []
        super().close()
        for part in parts:
            part.close()

    @traitlets.observe("_view_count")
    def _follow_views(self, change: Any) -> None:
        if self.comm is not None:
            held = self if change.new > 0 else weakref.proxy(self)
            _instances[self.model_id] = held
            self.comm.on_msg(lambda message: held._handle_msg(message))


class PageWidget(Releasing, anywidget.AnyWidget):
    """A widget whose page asks questions, which its `_answer_*` methods answer."""

    # Given a path, anywidget would watch the file, and keep every widget alive to tell it.
    _esm = BUNDLE

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._reply)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take changes from the page, and show it the error of an observer that fails."""
        try:
            super().set_state(sync_data)
        except Exception as error:
            self.send({"error": _message(error)})
            raise

    def _reply(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        try:
            answer = self._answer(message["question"], message["about"])
            self.send({"id": message["id"], "answer": answer})
        except Exception as error:
            self.send({"id": message["id"], "error": _message(error)})

    def _answer(self, question: str, about: dict[str, Any]) -> Any:
        return getattr(self, f"_answer_{question}")(**about)


def weakly(method: Callable[..., None]) -> Callable[..., None]:
    """A callback through which a part does not keep its whole alive."""
    reference: Any = weakref.WeakMethod(method)
    return lambda *arguments: reference()(*arguments)


def with_picture(bundle: dict[str, Any], png: bytes) -> dict[str, Any]:
    """A widget's MIME bundle with a PNG, the one picture that untrusted notebooks show."""
    return bundle | {"image/png": base64.b64encode(png).decode()}


def _parts(widget: ipywidgets.Widget) -> list[ipywidgets.Widget]:
    """All the widgets inside one, with their layouts and styles."""
    found = [widget]
    for each in found:
        found += getattr(each, "children", ())
        found += [getattr(each, name) for name in ("layout", "style") if each.has_trait(name)]
    return found[1:]


def _message(error: Exception) -> str:
    # Our own errors are sentences for the user. Others mean little without their type.
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
