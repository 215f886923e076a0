# A place in an object for results that are slow to compute again. It lives as long as the object
# does, is saved empty, and has no say in identical(). See src/glue/memo.c.
new_memo <- function() .Call(C_new_memo, core_job(NULL), list())

# An environment. An object without a memo gets a new one each time.
memo_of <- function(x) {
  .Call(C_open_memo, core_job(NULL), list(memo = x[["memo"]] %||% new_memo(), empty = new.env()))
}
