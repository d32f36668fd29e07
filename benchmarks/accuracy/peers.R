# Usage: Rscript peers.R TABLE.csv. Prints "method,source,target" for each edge, counting columns from 0,
# and "method,," for each method that applies and is installed.
codes <- read.csv(commandArgs(TRUE)[1], header = FALSE)
varying <- which(sapply(codes, function(column) length(unique(column)) > 1))
x <- data.frame(lapply(codes[varying], factor))

report <- function(method, adjacency) {
  pairs <- which(adjacency & upper.tri(adjacency), arr.ind = TRUE)
  writeLines(c(paste0(method, ",,"), sprintf("%s,%d,%d", method, varying[pairs[, 1]] - 1L, varying[pairs[, 2]] - 1L)))
}
both_rules <- function(method, chosen) {
  report(paste(method, "OR"), chosen | t(chosen))
  report(paste(method, "AND"), chosen & t(chosen))
}

if (requireNamespace("bnlearn", quietly = TRUE)) {
  both_rules("iamb.fdr", sapply(names(x), function(node) names(x) %in% bnlearn::learn.mb(x, node, "iamb.fdr")))
  report("hc", bnlearn::amat(bnlearn::moral(bnlearn::hc(x))) > 0)
}
# IsingFit's criterion: nodewise L1 logistic regression, chosen by the extended BIC with gamma 0.25.
if (requireNamespace("glmnet", quietly = TRUE) && all(sapply(x, nlevels) == 2)) {
  numbers <- data.matrix(x)
  both_rules("IsingFit", sapply(seq_along(x), function(node) {
    chosen <- logical(ncol(x))
    if (min(table(x[[node]])) < 2) return(chosen)
    fit <- glmnet::glmnet(numbers[, -node], x[[node]], family = "binomial")
    best <- which.min(deviance(fit) + fit$df * (log(nrow(x)) + 0.5 * log(ncol(x) - 1)))
    replace(chosen, -node, fit$beta[, best] != 0)
  }))
}
