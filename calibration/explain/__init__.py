"""Why a model scored a tile as it did: Grad-CAM++ and LIME, each checked by hiding what it points to."""
