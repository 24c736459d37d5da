"""The pipeline's protocols on DynamoDB, S3, SQS and EventBridge Scheduler."""
