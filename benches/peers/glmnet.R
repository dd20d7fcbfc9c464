# Times glmnet for peers/glmnet.py. The argument is a folder that holds the request, and gets the results.
suppressMessages(library(glmnet))
setwd(commandArgs(trailingOnly = TRUE))
read <- function(name) readBin(name, "double", file.size(name) / 8)

y <- read("y")
x <- if (file.exists("x")) matrix(read("x"), nrow = length(y)) else Matrix::sparseMatrix(
  i = read("rows"), p = read("starts"), x = read("values"), dims = read("shape"), index1 = FALSE
)
request <- read.dcf("request")[1, ]
number <- function(name) as.numeric(request[[name]])
settings <- list(
  family = request[["family"]], lambda = read("penalties"), thresh = number("thresh"), standardize = FALSE
)
if (file.exists("offset")) settings$offset <- read("offset")
settings$alpha <- number("l1_ratio")
folds <- ceiling(seq_along(y) * number("folds") / length(y))
# No path may end before its last penalty.
glmnet.control(fdev = 0, devmax = 1)
fit_with <- function(...) if (number("folds") > 0) cv.glmnet(x, y, foldid = folds, ...) else glmnet(x, y, ...)

seconds <- c()
while (length(seconds) < number("repeats") && sum(seconds) < number("most_seconds")) {
  seconds <- c(seconds, system.time(fit <- do.call(fit_with, settings))[["elapsed"]])
}

crossed <- inherits(fit, "cv.glmnet")
terms <- if (crossed) coef(fit, s = "lambda.min") else coef(fit)
if (is.list(terms)) terms <- do.call(cbind, terms)
writeBin(seconds, "seconds")
writeBin(as.vector(as.matrix(terms)), "terms")
writeBin(if (crossed) fit$lambda.min else fit$lambda, "fitted")
