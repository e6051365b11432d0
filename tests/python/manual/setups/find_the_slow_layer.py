def prepare(request):
    return {
        "import timm\n": "",
        'timm.create_model("resnet18", pretrained=True)': "torch.nn.Sequential("
        "torch.nn.Conv2d(3, 4, 8, 8), torch.nn.ReLU())",
    }
