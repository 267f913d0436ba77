# Countersign checks its own keys, so the URL asks for no AWS signature.
resource "aws_lambda_function_url" "api" {
  count = var.create_function_url ? 1 : 0

  function_name      = aws_lambda_alias.api.function_name
  qualifier          = aws_lambda_alias.api.name
  authorization_type = "NONE"
  invoke_mode        = "BUFFERED"
}

# A public URL answers 403 unless it has both of these grants.
resource "aws_lambda_permission" "invoke_url" {
  count = var.create_function_url ? 1 : 0

  statement_id           = "PublicUrl"
  function_name          = aws_lambda_function_url.api[0].function_name
  qualifier              = aws_lambda_function_url.api[0].qualifier
  principal              = "*"
  action                 = "lambda:InvokeFunctionUrl"
  function_url_auth_type = "NONE"
}

resource "aws_lambda_permission" "invoke_through_url" {
  count = var.create_function_url ? 1 : 0

  statement_id             = "PublicInvokeThroughUrl"
  function_name            = aws_lambda_function_url.api[0].function_name
  qualifier                = aws_lambda_function_url.api[0].qualifier
  principal                = "*"
  action                   = "lambda:InvokeFunction"
  invoked_via_function_url = true
}
