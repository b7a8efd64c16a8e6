"""opencv_operations.py PART: runs one part of OpenCV on small images, through OpenCL."""

import importlib
import sys
from typing import Any

# By name, so that the type check gives the same verdict with and without the packages.
cv2 = importlib.import_module("cv2")
numpy = importlib.import_module("numpy")

WIDTH, HEIGHT = 128, 96


def picture(channels: int = 1, kind: str = "uint8", shift: int = 0) -> Any:
    """Squares and gradients, so that there are edges and corners to find."""
    y, x, channel = numpy.indices((HEIGHT, WIDTH, channels))
    x += shift
    pixels = (x // 12 % 2) * (y // 10 % 2) * 150 + (x + 2 * y + 17 * channel) % 64 + 1
    return cv2.UMat(pixels.astype(kind))


def arithmetic() -> None:
    for kind in ["uint8", "float32"]:
        a, b = picture(1, kind), picture(1, kind, 3)
        for operation in [cv2.add, cv2.absdiff, cv2.multiply, cv2.divide, cv2.max]:
            operation(a, b)
        cv2.addWeighted(a, 0.75, b, 0.25, 0)
        cv2.compare(a, b, cv2.CMP_GT)
        for reduction in [cv2.sumElems, cv2.meanStdDev, cv2.minMaxLoc, cv2.norm]:
            reduction(a)
        cv2.reduce(a, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F)
    for function in [cv2.sqrt, cv2.log, cv2.patchNaNs, cv2.convertScaleAbs]:
        function(a)
    cv2.polarToCart(*cv2.cartToPolar(a, b))
    cv2.normalize(a, None, 0, 1, cv2.NORM_MINMAX)
    cv2.gemm(a, b, 1, None, 0, flags=cv2.GEMM_2_T)
    spectrum = cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT)
    cv2.idft(cv2.mulSpectrums(spectrum, spectrum, 0))


def layout() -> None:
    grey, colour = picture(), picture(3)
    cv2.merge(cv2.split(colour))
    _ = cv2.flip(colour, 0), cv2.flip(grey, -1), cv2.transpose(colour)
    _ = cv2.repeat(grey, 2, 2), cv2.countNonZero(grey), cv2.copyTo(colour, grey)
    cv2.copyMakeBorder(colour, 3, 3, 3, 3, cv2.BORDER_REFLECT)
    cv2.inRange(colour, (10, 10, 10), (90, 90, 90))
    cv2.bitwise_and(colour, colour, mask=grey)
    cv2.LUT(grey, cv2.UMat(numpy.arange(256, dtype="uint8")))
    for space in [
        "GRAY",
        "HSV",
        "HLS",
        "Lab",
        "Luv",
        "YCrCb",
        "XYZ",
        "BGRA",
        "BGR565",
        "YUV_I420",
    ]:
        cv2.cvtColor(colour, getattr(cv2, f"COLOR_BGR2{space}"))
    for space in ["HSV2BGR", "Lab2BGR"]:
        cv2.cvtColor(colour, getattr(cv2, f"COLOR_{space}"))
    cv2.cvtColor(grey, cv2.COLOR_YUV2BGR_NV12)


def filters() -> None:
    grey, square = picture(), numpy.ones((5, 5), "uint8")
    for image in [grey, picture(3, "float32")]:
        cv2.GaussianBlur(image, (5, 5), 0)
        cv2.blur(image, (7, 7))
        cv2.filter2D(image, -1, square.astype("float32") / 25)
        _ = cv2.erode(image, square), cv2.medianBlur(image, 3)
        _ = cv2.pyrDown(image), cv2.pyrUp(image)
    _ = cv2.Sobel(grey, cv2.CV_16S, 1, 0), cv2.Laplacian(grey, cv2.CV_32F, ksize=5)
    _ = cv2.medianBlur(grey, 5), cv2.bilateralFilter(grey, 5, 30, 3)
    cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square)
    cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)
    _ = cv2.integral2(grey), cv2.equalizeHist(grey), cv2.createCLAHE().apply(grey)
    cv2.accumulateWeighted(grey, picture(1, "float32"), 0.5)
    cv2.fastNlMeansDenoising(grey, None, 10, 3, 7)


def geometry() -> None:
    turn = cv2.getRotationMatrix2D((40, 40), 20, 1.1)
    tilt = numpy.vstack([turn, [0.001, 0, 1]])
    across, down = picture(1, "float32"), picture(1, "float32", 5)
    for method in [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]:
        cv2.resize(picture(3), (77, 50), interpolation=method)
        cv2.warpAffine(picture(), turn, (WIDTH, HEIGHT), flags=method)
        cv2.warpPerspective(picture(4), tilt, (WIDTH, HEIGHT), flags=method)
        cv2.remap(picture(), across, down, method)
    for size in [(64, 48), (50, 40)]:
        cv2.resize(picture(), size, interpolation=cv2.INTER_AREA)


def features() -> None:
    grey = picture()
    edges = cv2.Canny(grey, 50, 120)
    _ = cv2.HoughLines(edges, 1, 0.1, 40), cv2.HoughLinesP(edges, 1, 0.1, 40)
    _ = cv2.cornerHarris(grey, 3, 3, 0.04), cv2.preCornerDetect(grey, 3)
    _ = cv2.goodFeaturesToTrack(grey, 30, 0.01, 4), cv2.moments(grey)
    for side in [8, 24]:
        part = cv2.UMat(grey, [0, side], [0, side])
        cv2.matchTemplate(grey, part, cv2.TM_CCOEFF_NORMED)
    cv2.FastFeatureDetector_create().detect(grey)
    cv2.ORB_create(50, nlevels=2, edgeThreshold=16).detectAndCompute(grey, None)
    matcher, rows = cv2.BFMatcher(), picture(1, "float32")
    _ = matcher.match(rows, rows), matcher.knnMatch(rows, rows, 2)


def motion() -> None:
    first, second = picture(), picture(shift=2)
    flow = cv2.UMat(HEIGHT, WIDTH, cv2.CV_32FC2)
    cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 2, 9, 1, 5, 1.1, 0)
    points = cv2.UMat(numpy.array([[[30, 30], [60, 50]]], "float32"))
    cv2.calcOpticalFlowPyrLK(first, second, points, None)
    cv2.DISOpticalFlow_create().calc(first, second, None)
    for make in [cv2.createBackgroundSubtractorMOG2, cv2.createBackgroundSubtractorKNN]:
        make().apply(first)
    stereo = cv2.StereoBM_create(16, 9)
    stereo.setTextureThreshold(0)
    stereo.compute(first, second)


PARTS = [arithmetic, layout, filters, geometry, features, motion]


def main() -> None:
    # OpenCV would fall back to the host without a word.
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device that it will use")
    {part.__name__: part for part in PARTS}[sys.argv[1]]()
    cv2.ocl.finish()


if __name__ == "__main__":
    main()
