"""Files in the composer: taking them in, their chips, thumbnails and the preview."""
