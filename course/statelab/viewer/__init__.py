"""Shows a recording: as a widget, as a page, and as a still picture."""
