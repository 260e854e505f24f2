# Fit a polar GAMM to a table from `vocaltract study table`, and plot the tongue for each label.
#
#     Rscript polar_gamm.R TABLE.csv [PLOT.png]
#
# The radius is a smooth of the angle for each label, with a random smooth for each token, one for
# each session if there are several, and AR(1) errors along each contour.

library(mgcv)

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 1) stop("usage: Rscript polar_gamm.R TABLE.csv [PLOT.png]")
plot_path <- if (length(arguments) > 1) arguments[2] else "polar_gamm.png"

# Labels such as T, NA and 3 are text.
text <- c(speaker = "character", session = "character", label = "character")
d <- read.csv(arguments[1], na.strings = "", colClasses = text, encoding = "UTF-8")
d <- d[!is.na(d$radius) & !is.na(d$label), ]
# An apostrophe keeps a spreadsheet from running a label such as =n or @U.
d$label <- factor(sub("^'('*[-=+@].)", "\\1", d$label))
d$token <- factor(d$token)
d$session <- interaction(d$speaker, d$session, drop = TRUE)

# The autocorrelation starts afresh with each contour, and after each gap in one.
d <- d[order(d$token, d$frame, d$point), ]
d$start <- c(TRUE, diff(d$point) != 1 | diff(d$frame) != 0 | diff(as.integer(d$token)) != 0)

terms <- c(
  if (nlevels(d$label) > 1) c("label", "s(angle, by = label, k = 10)") else "s(angle, k = 10)",
  if (nlevels(d$token) > 1) 's(angle, token, bs = "fs", m = 1, k = 5)',
  if (nlevels(d$session) > 1) 's(angle, session, bs = "fs", m = 1, k = 10)'
)
fit <- function(rho) {
  bam(reformulate(terms, "radius"), data = d, rho = rho, AR.start = d$start, discrete = TRUE)
}
lag_one <- function(errors) {
  later <- which(!d$start)
  cor(errors[later], errors[later - 1])
}

rho <- min(lag_one(resid(fit(0))), 0.99)
model <- fit(rho)
print(summary(model, re.test = FALSE))
cat(sprintf("Autocorrelation of residuals: %.2f before, %.2f after\n", rho, lag_one(model$std.rsd)))

# Each label is drawn without the random smooths, over the angles at which it was mostly seen.
random <- c("s(angle,token)", "s(angle,session)")
random <- intersect(random, sapply(model$smooth, `[[`, "label"))
curves <- lapply(split(d, d$label), function(rows) {
  span <- quantile(rows$angle, c(0.01, 0.99), names = FALSE)
  grid <- data.frame(
    angle = seq(span[1], span[2], length.out = 100),
    label = rows$label[1], token = rows$token[1], session = rows$session[1]
  )
  found <- predict(model, grid, se.fit = TRUE, exclude = random)
  radii <- as.vector(found$fit) + outer(as.vector(found$se.fit), c(0, -1.96, 1.96))
  list(x = radii * cospi(grid$angle / 180), y = radii * sinpi(grid$angle / 180))
})

png(plot_path, width = 7, height = 4.5, units = "in", res = 200)
par(mar = c(4, 4, 1, 7), las = 1, bty = "l")
colours <- hcl.colors(length(curves), "Dark 3")
dashes <- rep_len(c(1, 2, 4), length(curves))
limits <- function(axis) range(sapply(curves, `[[`, axis))
plot(limits("x"), limits("y"), type = "n", asp = 1, xlab = "Towards the lips", ylab = "Up")
for (i in seq_along(curves)) {
  with(curves[[i]], {
    band <- adjustcolor(colours[i], 0.12)
    polygon(c(x[, 2], rev(x[, 3])), c(y[, 2], rev(y[, 3])), col = band, border = NA)
    lines(x[, 1], y[, 1], col = colours[i], lty = dashes[i], lwd = 2)
  })
}
legend(par("usr")[2], par("usr")[4], names(curves), col = colours, lty = dashes, lwd = 2,
       bty = "n", xpd = TRUE)
invisible(dev.off())
