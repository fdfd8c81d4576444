"""Replies that are hard to show."""

HOSTILE = {
    "10,000 brackets": "[" * 10_000,
    "10,000 stars": "a " + "*" * 10_000,
    "2,000 open links": "[a](" * 2000,
    "1,000 levels of quote": ">" * 1000 + " deep",
    "a line of 1 MB": "x" * 1_000_000,
    "a line of code of 1 MB": "```js\n" + "f('x');" * 150_000 + "\n```",
    "200 columns": "|h" * 200 + "|\n" + "|-" * 200 + "|\n" + ("|c" * 200 + "|\n") * 50,
    "endless formulas": "$$\\def\\a{\\a\\a}\\a$$\n\n$$" + "x+" * 50_000 + "$$",
    "control characters": "a\x00b\x1b[31m\u202eevil\u2066\u2028\ufffc\r\x85" + "\u0301" * 3000,
}
