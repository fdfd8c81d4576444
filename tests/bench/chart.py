"""Draws our figures beside the best peer's, each pair scaled to the peer."""

LEFT, WIDTH, STEP = 250, 400, 40


def draw(bars):
    height = STEP * len(bars) + 50
    shapes = ['<rect width="100%" height="100%" fill="#fff"/>']
    for x, name, colour in ((LEFT, "chatdesk", "#4f5bd5"), (LEFT + 100, "best peer", "#cfcfd8")):
        shapes.append(f'<rect x="{x}" y="12" width="12" height="12" rx="2" fill="{colour}"/>')
        shapes.append(f'<text x="{x + 18}" y="23">{name}</text>')
    for number, (title, ours, best) in enumerate(bars):
        top = 42 + STEP * number
        shapes.append(f'<text x="{LEFT - 12}" y="{top + 19}" text-anchor="end">{title}</text>')
        for y, value, colour in ((top, ours, "#4f5bd5"), (top + 15, best, "#cfcfd8")):
            length = WIDTH * value / max(ours, best)
            shapes.append(
                f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="13" rx="2" fill="{colour}"/>'
            )
            shapes.append(f'<text x="{LEFT + length + 6:.0f}" y="{y + 11}" font-size="11">{value:.3g}</text>')
    size = f'width="{LEFT + WIDTH + 50}" height="{height}"'
    style = 'font-family="sans-serif" font-size="13" fill="#1c1c22"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *shapes, "</svg>\n"])
