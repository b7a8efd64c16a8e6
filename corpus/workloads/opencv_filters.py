"""Filters an image through OpenCV's OpenCL path, and prints a checksum."""

import hashlib
import importlib
import random
import sys

# By name, so that the type check gives the same verdict with and without the packages.
cv2 = importlib.import_module("cv2")
numpy = importlib.import_module("numpy")

WIDTH, HEIGHT = 320, 240
ROUNDS = 5


def main() -> None:
    # OpenCV would fall back to the host without a word.
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device that it will use")

    noise = random.Random(1).randbytes(WIDTH * HEIGHT * 3)
    pixels = numpy.frombuffer(noise, numpy.uint8).reshape(HEIGHT, WIDTH, 3)
    image = cv2.cvtColor(cv2.UMat(pixels), cv2.COLOR_BGR2GRAY)
    for _ in range(ROUNDS):
        blurred = cv2.GaussianBlur(image, (5, 5), 0)
        edges = cv2.Sobel(blurred, cv2.CV_8U, 1, 0)
        image = cv2.flip(cv2.addWeighted(image, 0.75, edges, 0.25, 0), 1)
    print("checksum", hashlib.sha256(image.get().tobytes()).hexdigest())


if __name__ == "__main__":
    main()
