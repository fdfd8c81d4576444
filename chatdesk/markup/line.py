"""A source line, read from the left as its containers take their markers and indentation."""

TAB = 4


class Line:
    """`body` is what is left from the first visible character, and `indent` the columns left before it."""

    __slots__ = ("_column", "_lead", "_width", "blank", "body", "end", "indent", "start", "whole")

    def __init__(self, text: str, end: int, whole: bool) -> None:
        self.end = end  # the source offset at which the text ends
        self.whole = whole  # false for the first fragment of an overlong line
        self.indent: int
        self._read(text, 0)

    def take(self, count: int) -> None:
        """Drop a marker from the front of the body."""
        self._read(self.body[count:], self._column + self._width + count)

    def dedent(self, columns: int) -> None:
        self.indent = max(self.indent - columns, 0)

    def text(self) -> str:
        """All that is left, with its tabs. A tab that was partly taken leaves spaces."""
        taken = self._width - self.indent
        count = width = 0
        while width < taken:
            width += TAB - (self._column + width) % TAB if self._lead[count] == "\t" else 1
            count += 1
        return " " * (width - taken) + self._lead[count:] + self.body

    def _read(self, text: str, column: int) -> None:
        self.body: str = text.lstrip(" \t")
        self.start = self.end - len(self.body)
        self.blank = self.whole and not self.body
        self._lead = lead = text.removesuffix(self.body)
        self._column = column
        if "\t" in lead:
            lead = (" " * (column % TAB) + lead).expandtabs(TAB)[column % TAB :]
        self.indent = self._width = len(lead)
