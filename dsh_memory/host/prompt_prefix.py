"""What the bridge and the installer both need to know: our version, and what heads every model request."""

from __future__ import annotations

import msgspec

from dsh_memory.i18n import BUNDLE_ROOT, DshMemoryError
from dsh_memory.runtime import Runtime


def version() -> str:
    return str(msgspec.json.decode((BUNDLE_ROOT / "package.json").read_bytes())["version"])


def surface(runtime: Runtime) -> dict[str, object] | None:
    """None while the settings are wrong. The bridge then keeps the last one, and so the provider's cache."""
    try:
        _ = runtime.settings
    except DshMemoryError:
        return None
    return {"guidance": runtime.guidance(), "tools": runtime.tools()}
