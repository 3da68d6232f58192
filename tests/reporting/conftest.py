from browsers import browser, checked, opened

__all__ = ["browser", "checked", "opened"]
